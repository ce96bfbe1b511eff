import * as v from "valibot";
import type { Flags, FlagValues } from "../../../api/flags.ts";
import { text, validate } from "../../../api/schema.ts";
import type { Invocation, Outcome } from "../../../cli/command.ts";
import { payloadFlags, withInput } from "../../../cli/input.ts";
import { uipFor } from "../../../client/logins.ts";
import { refuseUnknownTools, retryIfStale } from "../../../client/servers/checks.ts";
import { prepareUpdate, settingsOf } from "../../../client/servers/save.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { serverLabels } from "../mcp/labels.ts";
import { mcpFlag, requireToolSource, retiredFlags } from "./choose.ts";

const nameFlag = {
  name: { type: "string", multiple: true, description: "A tool's exact name; a payload is a JSON array of these" },
} as const satisfies Flags;

export const selectionFlags = {
  ...mcpFlag,
  ...nameFlag,
  ...payloadFlags,
  ...dryRunFlag,
  ...retiredFlags,
  ...folderFlags,
};

const toolNames = v.object({
  name: v.pipe(v.array(text(1, 200), "must be an array of names."), v.nonEmpty("must name a tool.")),
});

/** There is no route for one tool: the whole selection is read, edited and written back. */
export function changeSelection(
  invocation: Invocation<FlagValues<typeof selectionFlags>>,
  verb: "enable" | "disable",
): Promise<Outcome> {
  const { args, profile } = invocation;
  return withInput(args, nameFlag, async (payload) => {
    const { name: names } = validate(toolNames, { name: payload ? payload.value : args.name });
    const folder = await connectToFolder(invocation);
    return retryIfStale(async () => {
      const server = await requireToolSource("selected", folder, invocation);
      const settings = await settingsOf(folder, server);
      await refuseUnknownTools(folder.client, String(settings.serviceName), names, "name");
      if (server.useAllTools && verb === "disable") {
        throw new Failure(
          "invalid_argument",
          `'${server.slug}' uses all of its service's tools, so none can be disabled.`,
          {
            instructions: "Switch it to a selection with NextCommand, which keeps the tools that it has now.",
            nextCommand: uipFor(
              profile,
              `agenthub mcp update ${server.slug} --no-use-all-tools --folder-key ${folder.folderKey}`,
            ),
          },
        );
      }
      const selected = new Set(settings.selectedToolNames as string[]);
      const changed = verb === "enable" ? selected.union(new Set(names)) : selected.difference(new Set(names));
      const given = server.useAllTools ? {} : { selectedToolNames: [...changed] };
      const update = await prepareUpdate(folder, server, "merge", given);
      return { ...(await sendOrPreview(invocation, update)), labels: serverLabels };
    });
  });
}

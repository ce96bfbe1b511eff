import * as v from "valibot";
import type { Flags, FlagValues } from "../../../api/flags.ts";
import { toolRoutes } from "../../../api/routes/tools.ts";
import { text, validate } from "../../../api/schema.ts";
import type { Server } from "../../../api/server.ts";
import { typeOf } from "../../../api/server-types/index.ts";
import { switchTool } from "../../../api/tool-filter.ts";
import type { Invocation, Outcome } from "../../../cli/command.ts";
import { payloadFlags, withInput } from "../../../cli/input.ts";
import { requireHub } from "../../../client/client.ts";
import { uipFor } from "../../../client/logins.ts";
import { refuseUnknownTools } from "../../../client/servers/checks.ts";
import type { Settings } from "../../../client/servers/dialect.ts";
import { type InFolder, readServer } from "../../../client/servers/read.ts";
import { prepareUpdate, settingsOf } from "../../../client/servers/save.ts";
import { mapReply, prepareWrite, retryIfStale, type Write } from "../../../client/servers/write.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { serverLabels } from "../mcp/labels.ts";
import { mcpFlag, retiredFlags } from "./choose.ts";

const nameFlag = {
  name: { type: "string", multiple: true, description: "A tool's name; a payload is a JSON array of these" },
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

type SelectionInvocation = Invocation<FlagValues<typeof selectionFlags>>;

type Verb = "enable" | "disable";

export function changeSelection(invocation: SelectionInvocation, verb: Verb): Promise<Outcome> {
  const { args } = invocation;
  return withInput(args, nameFlag, async (payload) => {
    const { name: names } = validate(toolNames, { name: payload ? payload.value : args.name });
    const folder = await connectToFolder(invocation);
    return retryIfStale(async () => {
      const server = await readServer(folder, args.mcp);
      const isPlatform = typeOf(server).tools === "selected";
      const isSelection = isPlatform && (!server.useAllTools || folder.client.target !== "hub");
      if (!isSelection) requireHub(folder.client, `Switching the tools of a ${typeOf(server).name} server`);
      const write = isSelection
        ? await prepareSelection(folder, server, verb, names, invocation.profile)
        : prepareSwitch(folder, server, verb, names);
      return { ...(await sendOrPreview(invocation, write)), labels: serverLabels };
    });
  });
}

function prepareSwitch(folder: InFolder, { slug }: Server, verb: Verb, names: string[]): Write<Server> {
  const { client, folderKey } = folder;
  const write = prepareWrite(client, toolRoutes.switch, { folderKey, params: { slug }, body: { [verb]: names } });
  return mapReply(write, () => readServer(folder, slug));
}

/** A platform server's selection is part of its settings: the whole of it is read, edited and written back. */
async function prepareSelection(
  folder: InFolder,
  server: Server,
  verb: Verb,
  names: string[],
  profile: string,
): Promise<Write<Server>> {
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
  const given: Settings = server.useAllTools ? {} : { selectedToolNames: [...changed] };
  // A tool may have been disabled while the server used all of them.
  if (server.toolFilter && verb === "enable") {
    given.toolFilter = names.reduce((filter, name) => switchTool(filter, name, true), server.toolFilter);
  }
  return prepareUpdate(folder, server, "merge", given);
}

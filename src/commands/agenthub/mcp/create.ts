import type { Flags, FlagValues } from "../../../api/flags.ts";
import { fields, validate } from "../../../api/schema.ts";
import { commonFields, newServerFields, type Server } from "../../../api/server.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import type { ServerType } from "../../../api/server-types/server-type.ts";
import { launchHint } from "../../../api/shared-flags.ts";
import { type Command, defineCommand, defineGroup } from "../../../cli/command.ts";
import { payloadFlags, withInput } from "../../../cli/input.ts";
import type { Settings } from "../../../client/servers/dialect.ts";
import { prepareCreate } from "../../../client/servers/save.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { printSchema, printSchemaFlag } from "../print-schema.ts";
import { serverLabels } from "./labels.ts";
import { nextSteps } from "./next-steps.ts";
import { commonFlags, fieldsFromFlags, settingsFromPayload } from "./server-input.ts";

const types = Object.values(serverTypes);

export default defineGroup({
  meta: { description: "Register an MCP server" },
  subCommands: Object.fromEntries(
    types.filter(({ madeBy }) => !madeBy).map((type) => [type.name, async () => ({ default: createCommandFor(type) })]),
  ),
  unknownCommandHints: Object.fromEntries(types.flatMap(({ name, madeBy }) => (madeBy ? [[name, madeBy]] : []))),
});

function createCommandFor(type: ServerType): Command {
  const { name, ...otherFlags } = commonFlags;
  const { "clear-connection": _onlyForUpdates, ...own } = type.flags;
  const slug = { type: "string", description: "The last part of its URL (default: the name, slugified)" } as const;
  const fieldFlags = { name, slug, ...own, ...otherFlags };
  const words = `uip agenthub mcp create ${type.name}`;
  return defineCommand({
    meta: {
      description: type.summary,
      details: `Give exactly one of flags, --file and --body. 'uip agenthub mcp template ${type.name}' prints a payload to edit.`,
    },
    effect: "writes",
    code: "AgentHubMcpCreate",
    args: { ...fieldFlags, ...payloadFlags, ...printSchemaFlag, ...dryRunFlag, ...folderFlags },
    extraArgsHint: "arg" in own ? launchHint : undefined,
    examples: [
      `${words} ${type.example ?? "--name Invoices"} --folder-path Shared`,
      `${words} --file server.json --folder-path Shared --dry-run`,
    ],
    async run(invocation) {
      const { args, progress } = invocation;
      if (args["print-schema"]) return printSchema(type.create.body, "AgentHubMcpTemplate");
      return withInput(args, fieldFlags, async (payload) => {
        const given = payload ? settingsFromPayload(type.create.body, payload.value) : await fromFlags(type, args);
        const folder = await connectToFolder(invocation);
        progress("Saving the server");
        const outcome = await sendOrPreview(invocation, prepareCreate(folder, type, given));
        if (args["dry-run"]) return outcome;
        const instructions = await nextSteps(invocation, folder, outcome.data as Server);
        return { ...outcome, instructions, labels: serverLabels };
      });
    },
  });
}

async function fromFlags(type: ServerType, args: FlagValues<Flags>): Promise<Settings> {
  const given = type.merge({ ...newServerFields, ...type.initial }, await fieldsFromFlags(type, args));
  return validate(fields({ ...commonFields, ...type.fields }), given);
}

import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import { validate } from "../../../api/schema.ts";
import { toolsetChange } from "../../../api/toolset.ts";
import { defineCommand } from "../../../cli/command.ts";
import { givenFlags, missingInput } from "../../../cli/input.ts";
import { requireHub } from "../../../client/client.ts";
import { prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { changeIn, toolsetArgument, toolsetFlags } from "./toolset.ts";

export default defineCommand({
  meta: {
    description: "Change a toolset",
    details: "Flags change only what they name. --include and --exclude each replace their whole list; '' clears it.",
  },
  effect: "writes",
  code: "AgentHubToolsetUpdate",
  args: { ...toolsetArgument, ...toolsetFlags, ...dryRunFlag, ...folderFlags },
  examples: ["uip agenthub toolset update coding --mode search --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    if (givenFlags(args, toolsetFlags).length === 0)
      throw missingInput("Nothing to change was given.", "Pass --include, --exclude, --mode or --description.");
    const body = validate(toolsetChange, changeIn(args));
    const { client, folderKey } = await connectToFolder(invocation);
    requireHub(client, "A toolset");
    const input = { folderKey, params: { slug: args.slug }, body };
    return sendOrPreview(invocation, prepareWrite(client, toolsetRoutes.update, input, body));
  },
});

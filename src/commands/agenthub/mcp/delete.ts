import { removalRoutes } from "../../../api/routes/removals.ts";
import { serverRoutes } from "../../../api/routes/servers.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { readServer } from "../../../client/servers/read.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";

export default defineCommand({
  meta: { description: "Delete a server and its tools" },
  effect: "writes",
  code: "AgentHubMcpDelete",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    ...yesFlag,
    ...dryRunFlag,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp delete invoice-mcp --yes --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const { client, folderKey } = await connectToFolder(invocation);
    const sideEffects = await sideEffectsOf(client, removalRoutes.server, { folderKey, params: { slug: args.slug } });
    confirmRemoval(invocation, `deletes the server '${args.slug}'`, sideEffects);
    const { slug } = await readServer({ client, folderKey }, args.slug);
    const write = prepareWrite(client, serverRoutes.delete, { folderKey, params: { slug } }, { slug, folderKey });
    return sendOrPreview(
      invocation,
      mapReply(write, () => ({ slug, deleted: true })),
    );
  },
});

import { defineCommand } from "../../../cli/command.ts";
import { usesEnvironment } from "../../../client/logins.ts";
import { readServer } from "../../../client/servers/read.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { install, installFlags } from "../../mcp/client-entry.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "Add a server to an MCP client's config",
    details:
      "The entry runs 'uip agenthub mcp connect' and is named after the slug unless --name says otherwise. It fixes " +
      "this executable's path, the profile, UIP_HOME and the folder, and holds no secret. The rest of the file stays as it is.",
  },
  effect: "writes",
  code: "AgentHubMcpInstall",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    url: { type: "boolean", description: "Write only the server's URL; the client signs in through the browser" },
    ...installFlags,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp install github --client claude-desktop --folder-path Shared",
    "uip agenthub mcp install github --client claude-code --config-file .mcp.json --folder-path Shared",
    "uip agenthub mcp install github --client vscode --url --folder-path Shared",
  ],
  async run(invocation) {
    const { args, profile } = invocation;
    if (usesEnvironment(profile) && !args.url) {
      throw new Failure(
        "configuration_error",
        "The login is in environment variables, which the client will not have.",
        {
          instructions: "Save one with 'uip login … --profile <name>', and pass that --profile here.",
        },
      );
    }
    const { client, folderKey } = await connectToFolder(invocation);
    const { slug, mcpUrl } = await readServer({ client, folderKey }, args.slug);
    if (args.url) return install(args, { defaultName: slug, url: mcpUrl });
    return install(args, {
      defaultName: slug,
      words: ["agenthub", "mcp", "connect", slug, "--folder-key", folderKey],
      profile,
    });
  },
});

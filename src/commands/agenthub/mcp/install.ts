import { defineCommand } from "../../../cli/command.ts";
import { install, installFlags, requireSavedLogin } from "../../mcp/client-entry.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { emptyServersNote } from "../toolset/toolset.ts";
import { folderEntryName, readServed, slugIn, slugOrAll } from "./served.ts";

export default defineCommand({
  meta: {
    description: "Add a server, a toolset or a whole folder to an MCP client's config",
    details:
      "The entry runs 'uip agenthub mcp connect' and is named after the slug, or 'hub' for --all, unless --name says otherwise. It fixes " +
      "this executable's path, the profile, UIP_HOME and the folder, and holds no secret. The rest of the file stays as it is.",
  },
  effect: "writes",
  code: "AgentHubMcpInstall",
  args: {
    ...slugOrAll,
    url: { type: "boolean", description: "Write only the URL; the client signs in through the browser" },
    ...installFlags,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp install --all --client cursor --folder-path Shared",
    "uip agenthub mcp install github --client claude-desktop --folder-path Shared",
    "uip agenthub mcp install github --client claude-code --config-file .mcp.json --folder-path Shared",
    "uip agenthub mcp install github --client vscode --url --folder-path Shared",
  ],
  async run(invocation) {
    const { args, profile } = invocation;
    const wanted = slugIn(args);
    if (!args.url) requireSavedLogin(profile);
    const folder = await connectToFolder(invocation);
    const served = await readServed(folder, wanted);
    const slug = "slug" in served ? served.slug : undefined;
    const words = ["agenthub", "mcp", "connect", slug ?? "--all", "--folder-key", folder.folderKey];
    const how = args.url ? { url: served.mcpUrl } : { words, profile };
    const outcome = await install(args, { defaultName: slug ?? folderEntryName, ...how });
    const note = "emptyServers" in served && emptyServersNote(served);
    return note ? { ...outcome, instructions: `${outcome.instructions} ${note}` } : outcome;
  },
});

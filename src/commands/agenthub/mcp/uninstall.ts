import { defineCommand } from "../../../cli/command.ts";
import { uninstall, uninstallFlags } from "../../mcp/client-entry.ts";
import { folderFlags } from "../../scope/folder.ts";
import { folderEntryName, slugIn, slugOrAll } from "./served.ts";

export default defineCommand({
  meta: {
    description: "Remove what 'install' added from an MCP client's config",
    details:
      "The server stays on the hub, and the rest of the file stays as it is. It finds the entry by name, so it " +
      "needs no login. It accepts the same folder flags as 'install', and ignores them.",
  },
  effect: "writes",
  code: "AgentHubMcpUninstall",
  args: { ...slugOrAll, ...uninstallFlags, ...folderFlags },
  examples: [
    "uip agenthub mcp uninstall github --client claude-desktop",
    "uip agenthub mcp uninstall --all --client cursor",
  ],
  run: ({ args }) => uninstall(args, args.name ?? slugIn(args) ?? folderEntryName),
});

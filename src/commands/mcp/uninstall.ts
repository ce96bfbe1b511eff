import { defineCommand } from "../../cli/command.ts";
import { uninstall, uninstallFlags } from "./client-entry.ts";

export default defineCommand({
  meta: {
    description: "Remove 'uip mcp serve' from an MCP client's config",
    details: "It removes the entry named 'uip' unless --name says otherwise. The rest of the file stays as it is.",
  },
  effect: "writes",
  code: "McpUninstall",
  args: uninstallFlags,
  examples: ["uip mcp uninstall --client claude-desktop"],
  run: ({ args }) => uninstall(args, args.name ?? "uip"),
});

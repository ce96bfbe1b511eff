import { defineCommand } from "../../cli/command.ts";
import { install, installFlags } from "./client-entry.ts";

export default defineCommand({
  meta: {
    description: "Add 'uip mcp serve' to an MCP client's config",
    details:
      "The entry is named 'uip' unless --name says otherwise. It records this executable's path, the profile, " +
      "UIP_HOME and a default folder set in the environment, and holds no secret. The rest of the file stays as it is.",
  },
  effect: "writes",
  code: "McpInstall",
  args: {
    ...installFlags,
    "read-only": { type: "boolean", description: "Offer the client only the commands that read" },
  },
  examples: [
    "uip mcp install --client claude-desktop",
    "uip mcp install --client vscode --config-file .vscode/mcp.json --read-only",
  ],
  run({ args, profile }) {
    const folder = Object.entries(process.env).filter(([name]) => /^UIPATH_FOLDER_(KEY|PATH)$/.test(name));
    return install(args, {
      defaultName: "uip",
      words: ["mcp", "serve", ...(args["read-only"] ? ["--read-only"] : [])],
      profile,
      env: Object.fromEntries(folder),
    });
  },
});

import type { Server } from "../../api/server.ts";
import { indented } from "../ui/format.ts";

/** The way to reach a server at its URL from one MCP client, for someone who does not use `mcp install`. */
interface Snippet {
  title: string;
  where: string;
  text(server: Server): string;
}

/** A variable that the client expands, so that no token is written into its config. */
const bearer = (variable: string): object => ({ Authorization: `Bearer \${${variable}}` });

/** By the client's name in `mcp install --client`. */
export const snippets = {
  "claude-desktop": {
    title: "Claude Desktop",
    where: "In claude_desktop_config.json, with the full path of uip as the command:",
    text: ({ slug, folderKey }) => {
      const entry = { command: "uip", args: ["agenthub", "mcp", "connect", slug, "--folder-key", folderKey] };
      return indented({ mcpServers: { [slug]: entry } });
    },
  },
  "claude-code": {
    title: "Claude Code",
    where: "In a project's .mcp.json, with a token in UIP_TOKEN:",
    text: ({ slug, mcpUrl }) =>
      indented({ mcpServers: { [slug]: { type: "http", url: mcpUrl, headers: bearer("UIP_TOKEN") } } }),
  },
  cursor: {
    title: "Cursor",
    where: "In ~/.cursor/mcp.json, with a token in UIP_TOKEN:",
    text: ({ slug, mcpUrl }) => indented({ mcpServers: { [slug]: { url: mcpUrl, headers: bearer("env:UIP_TOKEN") } } }),
  },
  vscode: {
    title: "VS Code",
    where: "In mcp.json; VS Code asks for a token on first use:",
    text: ({ slug, mcpUrl }) =>
      indented({
        inputs: [{ id: "uip-token", type: "promptString", description: "uip token", password: true }],
        servers: { [slug]: { type: "http", url: mcpUrl, headers: bearer("input:uip-token") } },
      }),
  },
} satisfies Record<string, Snippet>;

import type { VNode } from "preact";
import type { Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { OwnConnection } from "../connections/own-connection.tsx";
import { linkToPage, useView } from "../data/view.ts";
import { Code } from "../ui/code.tsx";
import { indented } from "../ui/format.ts";
import { Tabs } from "../ui/tabs.tsx";

/** One MCP client's config for a server, for someone who does not use `mcp install`. */
interface Snippet {
  title: string;
  where: string;
  text(server: Server): string;
}

/** A variable that the client expands, so that no token is written into its config. */
const bearer = (variable: string): object => ({ Authorization: `Bearer \${${variable}}` });

/** By the client's name in `mcp install --client`. */
const snippets = {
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

const clients = Object.keys(snippets) as (keyof typeof snippets)[];

export function ConnectTab({ server }: { server: Server }): VNode {
  const { client: wanted } = useView();
  const client = clients.find((name) => name === wanted) ?? "claude-desktop";
  const { where, text } = snippets[client];
  const install = `uip agenthub mcp install ${server.slug} --client ${client} --folder-key ${server.folderKey}`;
  return (
    <div class="sheet-body">
      {"connectionId" in typeOf(server).fields && <OwnConnection protocol="mcp" slug={server.slug} />}
      <h3>Use it from a client</h3>
      <Tabs
        shape="segments"
        label="Client"
        tabs={clients.map((name) => [name, snippets[name].title])}
        current={client}
        viewOf={(name) => ({ client: name })}
      />
      <p>Where uip is logged in to this hub, one command does it, and stores no secret:</p>
      <Code text={install} what="command" />
      <p>Or by hand. {where}</p>
      <Code text={text(server)} what="config" />
      <p class="muted">
        Any other client takes the URL and <code>Authorization: Bearer</code> with{" "}
        <a href={linkToPage("tokens")}>one of your tokens</a>.
      </p>
    </div>
  );
}

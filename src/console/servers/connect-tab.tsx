import type { VNode } from "preact";
import type { Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { OwnConnection } from "../connections/own-connection.tsx";
import { linkToPage, useView } from "../data/view.ts";
import { Code } from "../ui/code.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { snippets } from "./snippets.ts";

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

import type { VNode } from "preact";
import type { Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { OwnConnection } from "../connections/own-connection.tsx";
import { linkToPage, useView } from "../data/view.ts";
import { Code } from "../ui/code.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { installCommand, loginAndInstallCommands, type Served, snippets } from "./snippets.ts";

export function ConnectTab({ server }: { server: Server }): VNode {
  return (
    <div class="sheet-body">
      {"connectionId" in typeOf(server).fields && <OwnConnection protocol="mcp" slug={server.slug} />}
      <ClientSetup served={server} />
    </div>
  );
}

export function ClientSetup({ served }: { served: Served }): VNode {
  const { client: wanted } = useView();
  const client = Object.keys(snippets).find((name) => name === wanted) ?? "claude-desktop";
  const { note, config } = snippets[client] ?? {};
  return (
    <>
      <h3>Use it from a client</h3>
      <Tabs
        shape="segments"
        label="Client"
        tabs={Object.entries(snippets).map(([name, { title }]) => [name, title])}
        current={client}
        viewOf={(name) => ({ client: name })}
      />
      <p>Where uip is logged in to this hub, one command does it, and stores no secret:</p>
      <Code text={installCommand(served, client)} what="command" />
      <p>Anywhere else, with a token in UIP_TOKEN:</p>
      <Code text={loginAndInstallCommands(served, client)} what="login" />
      <p>{config ? `Or by hand. ${note}` : note}</p>
      {config && <Code text={config(served)} what="config" />}
      <p class="muted">
        A client that is given only the URL signs in through the browser. One that cannot do that sends{" "}
        <code>Authorization: Bearer</code> with <a href={linkToPage("tokens")}>one of your tokens</a>.
      </p>
    </>
  );
}

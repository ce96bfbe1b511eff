import type { VNode } from "preact";
import { serverRoutes } from "../../api/routes/servers.ts";
import type { Server } from "../../api/server.ts";
import { useRoute } from "../data/use-load.ts";
import { linkTo, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { CopyButton } from "../ui/code.tsx";
import { healthTitle } from "../ui/health.tsx";
import { NameAndSlug } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import type { Column } from "../ui/table.tsx";
import { ServerStatus, TypeTag, typeLabels, typeNameOf } from "./labels.tsx";
import { ServerForm } from "./server-form.tsx";
import { ServerPanel } from "./server-panel.tsx";

const columns: Column<Server>[] = [
  { title: "Name", cell: (server) => <NameAndSlug {...server} /> },
  { title: "Type", width: "11.5em", kind: "minor", cell: (server) => <TypeTag server={server} /> },
  { title: "Health", width: "11em", cell: (server) => <ServerStatus server={server} /> },
  { title: "Tools", width: "5.5em", kind: "minor number", cell: ({ toolCount }) => toolCount?.toLocaleString() },
  { title: "Description", kind: "minor", cell: (server) => <span class="muted">{server.description}</span> },
  {
    title: "Actions",
    width: "4.5em",
    kind: "actions",
    cell: ({ mcpUrl, name }) => <CopyButton text={mcpUrl} label={`Copy URL of ${name}`} />,
  },
];

function textOf(server: Server): (string | undefined)[] {
  return [server.name, server.slug, server.description, typeLabels[typeNameOf(server)].title];
}

export function ServersPage(): VNode {
  const { folderKey, folderName, canEdit } = useFolder();
  const { open } = useView();
  return (
    <ListPage
      title="MCP Servers"
      within={folderName}
      noun="server"
      addLabel="Add MCP Server"
      icon="server"
      about="The hub serves a remote server, a local command or an OpenAPI document at an authenticated URL of its own."
      loaded={useRoute(serverRoutes.list, { folderKey })}
      columns={columns}
      keyOf={({ id }) => id}
      linkOf={({ slug }) => linkTo({ open: slug })}
      textOf={textOf}
      stateOf={(server) => healthTitle(server)}
      AddForm={canEdit ? ServerForm : undefined}
    >
      {open && <ServerPanel key={open} slug={open} />}
    </ListPage>
  );
}

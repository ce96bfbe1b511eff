import type { VNode } from "preact";
import { toolsetRoutes } from "../../api/routes/toolsets.ts";
import type { Offer } from "../../api/toolset.ts";
import { send } from "../data/api.ts";
import { useLoad } from "../data/use-load.ts";
import { linkTo, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { CopyButton } from "../ui/code.tsx";
import { ListPage } from "../ui/list-page.tsx";
import type { Column } from "../ui/table.tsx";
import { roughTokens } from "./offer.tsx";
import { ToolsetForm } from "./toolset-form.tsx";
import { FolderPanel, ToolsetPanel } from "./toolset-panel.tsx";

interface Row extends Offer {
  slug: string;
  name: string;
  description: string;
}

/** The folder's own URL comes first. No toolset can have its slug. */
const wholeFolder = { slug: "_", name: "All servers", description: "Every tool in this folder, also later ones" };

const columns: Column<Row>[] = [
  { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
  { title: "Tools", width: "6em", kind: "titled", cell: ({ toolCount }) => toolCount.toLocaleString() },
  { title: "Mode", width: "7em", kind: "minor", cell: ({ servedAs }) => (servedAs === "search" ? "Search" : "Direct") },
  { title: "Tokens", width: "7em", kind: "minor", cell: ({ tokenEstimate }) => `≈ ${roughTokens(tokenEstimate)}` },
  { title: "Description", width: "35%", kind: "minor", cell: (row) => <span class="muted">{row.description}</span> },
  {
    title: "Actions",
    width: "4.5em",
    kind: "actions",
    cell: ({ mcpUrl, name }) => <CopyButton text={mcpUrl} label={`Copy URL of ${name}`} />,
  },
];

export function ToolsetsPage(): VNode {
  const { folderKey, folderName, canEdit } = useFolder();
  const { open } = useView();
  return (
    <ListPage
      title="Toolsets"
      within={folderName}
      noun="toolset"
      icon="layers"
      about="A toolset serves tools of several servers at one URL."
      loaded={useLoad(folderKey, () => loadRows(folderKey))}
      columns={columns}
      keyOf={({ slug }) => slug}
      linkOf={({ slug }) => linkTo({ open: slug })}
      textOf={({ name, description }) => [name, description]}
      AddForm={canEdit ? ToolsetForm : undefined}
    >
      {open === wholeFolder.slug ? (
        <FolderPanel title={wholeFolder.name} />
      ) : (
        open && <ToolsetPanel key={open} slug={open} />
      )}
    </ListPage>
  );
}

async function loadRows(folderKey: string): Promise<Row[]> {
  const [offer, toolsets] = await Promise.all([
    send(toolsetRoutes.folder, { folderKey }),
    send(toolsetRoutes.list, { folderKey }),
  ]);
  return [{ ...offer, ...wholeFolder }, ...toolsets.map((toolset) => ({ ...toolset, name: toolset.slug }))];
}

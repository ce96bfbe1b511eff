import type { VNode } from "preact";
import { assetReference } from "../../api/asset-references.ts";
import { type Asset, assetRoutes } from "../../api/routes/assets.ts";
import { removalRoutes } from "../../api/routes/removals.ts";
import { mask } from "../../diagnostics/scrub.ts";
import { send } from "../data/api.ts";
import { useRows } from "../data/use-load.ts";
import { useFolder } from "../data/workspace.ts";
import { CopyButton } from "../ui/code.tsx";
import { Tag } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton, UsedBy } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { AssetForm } from "./asset-form.tsx";

const columns: Column<Asset>[] = [
  { title: "Name", cell: ({ Name }) => Name },
  { title: "Type", width: "8em", cell: ({ ValueType }) => <Tag>{ValueType}</Tag> },
  {
    title: "Value",
    kind: "minor",
    cell: ({ StringValue, IntValue, BoolValue }) => (
      <code>{String(StringValue ?? IntValue ?? BoolValue ?? mask).slice(0, 200)}</code>
    ),
  },
  { title: "Used by", kind: "titled", cell: (asset) => <UsedBy dependents={asset.UsedBy} /> },
  { title: "Description", kind: "minor", cell: ({ Description }) => <span class="muted">{Description}</span> },
  {
    title: "Actions",
    width: "7em",
    kind: "actions",
    cell: ({ Id, Name }) => (
      <>
        <CopyButton text={assetReference(Name)} label={`Copy reference to ${Name}`} />
        <RemoveButton
          name={Name}
          consequence="Its value is erased."
          preview={() => send(removalRoutes.asset, { params: { id: String(Id) } })}
          remove={() => send(assetRoutes.delete, { params: { id: String(Id) } })}
        />
      </>
    ),
  },
];

export function AssetsPage(): VNode {
  const { folderKey, folderName } = useFolder();
  const assets = useRows(assetRoutes.list, { folderKey });
  return (
    <ListPage
      title="Assets"
      within={folderName}
      noun="asset"
      icon="lock"
      about="An asset keeps a secret or a setting in one place. Servers refer to it as %ASSETS/Name%."
      loaded={assets}
      columns={columns}
      keyOf={({ Key }) => Key}
      textOf={({ Name, Description, ValueType, UsedBy: users = [] }) => [
        Name,
        Description,
        ValueType,
        ...users.map(({ name }) => name),
      ]}
      AddForm={AssetForm}
      EditForm={AssetForm}
    />
  );
}

import type { VNode } from "preact";
import { type Folder, folderRoutes } from "../../api/routes/folders.ts";
import { removalRoutes } from "../../api/routes/removals.ts";
import { send } from "../data/api.ts";
import { linkToPage, replaceView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { CopyButton } from "../ui/code.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";

const columns: Column<Folder>[] = [
  { title: "Path", cell: ({ FullyQualifiedName }) => FullyQualifiedName },
  { title: "Description", kind: "minor", cell: ({ Description }) => <span class="muted">{Description}</span> },
  { title: "Key", width: "22em", kind: "minor", cell: ({ Key }) => <code class="muted">{Key}</code> },
  {
    title: "Actions",
    width: "7em",
    kind: "actions",
    cell: (folder) => <Actions {...folder} />,
  },
];

function Actions({ Id, Key, FullyQualifiedName: path }: Folder): VNode {
  const { folders, folder: picked } = useWorkspace();
  const remove = async (): Promise<void> => {
    await send(folderRoutes.delete, { params: { id: String(Id) } });
    if (picked?.Key === Key) replaceView({ folder: folders.find((other) => other.Key !== Key)?.Key });
  };
  return (
    <>
      <CopyButton text={Key} label={`Copy key of ${path}`} />
      <RemoveButton
        name={path}
        consequence="It must be empty."
        preview={() => send(removalRoutes.folder, { params: { id: String(Id) } })}
        remove={remove}
      />
    </>
  );
}

export function FoldersPage(): VNode {
  return (
    <ListPage
      title="Folders"
      noun="folder"
      icon="folder"
      about="A folder holds servers, agents, assets and connections, and users have a role in it."
      loaded={{ value: useWorkspace().folders }}
      columns={columns}
      keyOf={({ Key }) => Key}
      linkOf={({ Key }) => linkToPage("servers", { folder: Key })}
      textOf={({ FullyQualifiedName, Description, Key }) => [FullyQualifiedName, Description, Key]}
      AddForm={FolderForm}
    />
  );
}

function FolderForm({ onClose }: { onClose(): void }): VNode {
  const parents = useWorkspace().folders.map(({ Id, FullyQualifiedName }): Option => [String(Id), FullyQualifiedName]);
  const form = useForm({ DisplayName: "", Description: "", ParentId: "" });
  const add = async ({ ParentId, ...rest }: typeof form.values): Promise<void> => {
    const folder = await send(folderRoutes.create, { body: { ...rest, ParentId: Number(ParentId) || undefined } });
    toast(`Added ${folder.FullyQualifiedName}`);
    onClose();
  };
  return (
    <FormModal shape="dialog" title="Add folder" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField name="DisplayName" label="Name" isRequired isFirst />
      <SelectField name="ParentId" label="Inside" options={[["", "The top level"], ...parents]} />
      <TextField name="Description" label="Description" rows={2} />
    </FormModal>
  );
}

import type { VNode } from "preact";
import { type User, userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { linkTo, linkToPage, navigate, replaceView, useView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, SwitchField, TextField } from "../forms/inputs.tsx";
import { RemoveButton } from "../ui/confirm.tsx";
import { Time } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.tsx";

const adminHint = "An admin holds the whole hub, and decides what it executes.";

const roleOptions: Option[] = [
  ["", "No access"],
  ["user", "User: lists and calls"],
  ["editor", "Editor: also changes the folder and its assets"],
];

function accessOf({ isAdmin, roles }: User): string {
  if (isAdmin) return "Admin of the hub";
  return roles.map(({ role, folderPath }) => `${role} in ${folderPath}`).join(", ") || "No role yet";
}

const columns: Column<User>[] = [
  { title: "Name", cell: ({ name }) => name },
  { title: "Access", width: "45%", cell: (user) => <span class="muted">{accessOf(user)}</span> },
  { title: "Added", width: "11em", kind: "minor", cell: ({ createdAt }) => <Time at={createdAt} /> },
  {
    title: "Actions",
    width: "4.5em",
    kind: "actions",
    cell: ({ name }) => (
      <RemoveButton
        name={name}
        consequence="Their tokens stop working at once, and their sessions and children end. Their working directories are erased."
        remove={() => send(userRoutes.delete, { params: { name } })}
      />
    ),
  },
];

export function UsersPage(): VNode {
  const { open } = useView();
  const users = useRoute(userRoutes.list, {});
  const opened = users.value?.find(({ name }) => name === open);
  return (
    <ListPage
      title="Users"
      noun="user"
      icon="user"
      about="A user has tokens, and a role in each folder that is open to them."
      loaded={users}
      columns={columns}
      keyOf={({ id }) => id}
      linkOf={({ name }) => linkTo({ open: name })}
      textOf={(user) => [user.name, accessOf(user)]}
      AddForm={UserForm}
    >
      {opened && <RolesForm key={opened.id} user={opened} onClose={() => navigate({ open: undefined })} />}
    </ListPage>
  );
}

function UserForm({ onClose }: { onClose(): void }): VNode {
  const form = useForm({ name: "", isAdmin: false });
  const add = async (body: typeof form.values): Promise<void> => {
    const { name, isAdmin } = await send(userRoutes.create, { body });
    toast(`Added ${name}`);
    onClose();
    if (!isAdmin) replaceView({ open: name });
  };
  return (
    <FormModal shape="dialog" title="Add user" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField name="name" label="Name" isRequired isFirst />
      <SwitchField name="isAdmin" label="Admin" hint={adminHint} />
    </FormModal>
  );
}

/** The form's values are `isAdmin`, and a role under each folder's key. */
function RolesForm({ user, onClose }: { user: User; onClose(): void }): VNode {
  const { folders } = useWorkspace();
  const { name } = user;
  const held = Object.fromEntries(user.roles.map(({ folderKey, role }) => [folderKey, role]));
  const form = useForm<Values>({ isAdmin: user.isAdmin, ...held });

  const save = async ({ isAdmin, ...roles }: Values): Promise<void> => {
    for (const [folderKey, role] of Object.entries(roles)) {
      const before = held[folderKey];
      if (role === form.initial[folderKey] || role === before) continue;
      if (role) await send(userRoutes.grant, { folderKey, params: { name, role: String(role) } });
      else if (before) await send(userRoutes.revoke, { folderKey, params: { name, role: before } });
    }
    // Do this last: an admin who demotes themselves could not make the other changes.
    if (isAdmin !== form.initial.isAdmin) {
      await send(isAdmin ? userRoutes.grant : userRoutes.revoke, { params: { name, role: "admin" } });
    }
    toast(`Saved the roles of ${name}`);
    onClose();
  };
  return (
    <FormModal title={`Roles of ${name}`} verb="Save" form={form} onSubmit={save} onClose={onClose}>
      <SwitchField name="isAdmin" label="Admin" hint={adminHint} />
      {!form.values.isAdmin &&
        folders.map(({ Key, FullyQualifiedName }) => (
          <SelectField key={Key} name={Key} label={FullyQualifiedName} options={roleOptions} />
        ))}
      <p class="muted">
        To sign in or call a server, {name} needs a token from the <a href={linkToPage("tokens")}>Tokens</a> page.
      </p>
    </FormModal>
  );
}

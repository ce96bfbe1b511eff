import type { VNode } from "preact";
import { removalRoutes } from "../../api/routes/removals.ts";
import { type Role, type User, userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { linkToPage, replaceView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, SwitchField, TextField } from "../forms/inputs.tsx";
import { Time, UserName } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";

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
  { title: "Name", cell: ({ name }) => <UserName name={name} /> },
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
        preview={() => send(removalRoutes.user, { params: { name } })}
        remove={() => send(userRoutes.delete, { params: { name } })}
      />
    ),
  },
];

export function UsersPage(): VNode {
  const users = useRoute(userRoutes.list, {});
  return (
    <ListPage
      title="Users"
      noun="user"
      icon="user"
      about="A user has tokens, and a role in each folder that is open to them."
      loaded={users}
      columns={columns}
      keyOf={({ name }) => name}
      textOf={(user) => [user.name, accessOf(user)]}
      AddForm={UserForm}
      EditForm={RolesForm}
    />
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
function RolesForm({ row: user, onClose }: { row: User; onClose(): void }): VNode {
  const { folders } = useWorkspace();
  const { name } = user;
  const held = Object.fromEntries(user.roles.map(({ folderKey, role }) => [folderKey, role]));
  const form = useForm<Values>({ isAdmin: user.isAdmin, ...held });

  // Only what was edited is sent, so that another admin's changes hold.
  const save = async (values: Values): Promise<void> => {
    const edited = Object.entries(values).filter(([field, value]) => value !== (form.initial[field] ?? ""));
    const { isAdmin, ...byFolder } = Object.fromEntries(edited);
    const roles = Object.entries(byFolder).map(([folderKey, role]) => ({
      folderKey,
      role: (role as Role) || undefined,
    }));
    await send(userRoutes.changeRoles, { params: { name }, body: { isAdmin: isAdmin as boolean | undefined, roles } });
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
        To sign in or call a server, {name} needs a token.{" "}
        <a href={linkToPage("tokens", { add: "token", user: name })}>Add one</a>.
      </p>
    </FormModal>
  );
}

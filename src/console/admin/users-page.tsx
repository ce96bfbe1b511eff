import type { VNode } from "preact";
import { removalRoutes } from "../../api/routes/removals.ts";
import { type User, userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { linkToPage, replaceView } from "../data/view.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { SwitchField, TextField } from "../forms/inputs.tsx";
import { Time, UserName } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";
import { accessOf, adminHint, editedRoles, RoleFields, roleValues } from "./roles.tsx";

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

function RolesForm({ row: user, onClose }: { row: User; onClose(): void }): VNode {
  const { name } = user;
  const form = useForm<Values>(roleValues(user));
  const save = async (values: Values): Promise<void> => {
    await send(userRoutes.changeRoles, { params: { name }, body: editedRoles(values, form.initial) });
    toast(`Saved the roles of ${name}`);
    onClose();
  };
  return (
    <FormModal title={`Roles of ${name}`} verb="Save" form={form} onSubmit={save} onClose={onClose}>
      <RoleFields values={form.values} />
      {user.groups.length > 0 && (
        <p class="muted">
          {name} also has the roles of these groups: {user.groups.join(", ")}.
        </p>
      )}
      {user.sso?.confirmedUntil ? (
        <p class="muted">
          {name} signs in through {user.sso.issuer}, as {user.sso.verifiedEmail ?? user.sso.subject}.
        </p>
      ) : (
        <p class="muted">
          To sign in or call a server, {name} needs a token.{" "}
          <a href={linkToPage("tokens", { add: "token", user: name })}>Add one</a>.
        </p>
      )}
    </FormModal>
  );
}

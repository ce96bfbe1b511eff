import type { VNode } from "preact";
import { type User, userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { adjust, go, linkTo, useView } from "../data/view.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { SwitchField, TextField } from "../forms/inputs.tsx";
import { RemoveButton } from "../ui/confirm.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { Time } from "../ui/marks.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.tsx";
import { adminHint, RolesForm } from "./roles-form.tsx";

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
        consequence="Their tokens stop working at once, and their sessions and children end."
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
      {opened && <RolesForm key={opened.id} user={opened} onClose={() => go({ open: undefined })} />}
    </ListPage>
  );
}

function UserForm({ onClose }: { onClose(): void }): VNode {
  const form = useForm({ name: "", isAdmin: false });
  const add = async (body: typeof form.values): Promise<void> => {
    const { name, isAdmin } = await send(userRoutes.create, { body });
    toast(`Added ${name}`);
    onClose();
    if (!isAdmin) adjust({ open: name });
  };
  return (
    <FormModal shape="dialog" title="Add user" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField name="name" label="Name" isRequired isFirst />
      <SwitchField name="isAdmin" label="Admin" hint={adminHint} />
    </FormModal>
  );
}

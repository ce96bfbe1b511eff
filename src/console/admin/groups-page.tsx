import type { VNode } from "preact";
import { type Group, groupRoutes } from "../../api/routes/groups.ts";
import { removalRoutes } from "../../api/routes/removals.ts";
import { userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { replaceView } from "../data/view.ts";
import { useForm, useValue, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Checklist, TextField } from "../forms/inputs.tsx";
import { counted } from "../ui/format.ts";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";
import { accessOf, editedRoles, RoleFields, roleValues } from "./roles.tsx";

function namesOf({ members }: Group, source?: Group["members"][number]["source"]): string[] {
  return [...new Set(members.filter((member) => !source || member.source === source).map(({ name }) => name))];
}

const columns: Column<Group>[] = [
  { title: "Name", cell: ({ name }) => name },
  { title: "Access", width: "45%", cell: (group) => <span class="muted">{accessOf(group)}</span> },
  { title: "Members", width: "11em", kind: "minor", cell: (group) => counted(namesOf(group).length, "member") },
  {
    title: "Actions",
    width: "4.5em",
    kind: "actions",
    cell: ({ name }) => (
      <RemoveButton
        name={name}
        consequence="Its members lose its roles at once."
        preview={() => send(removalRoutes.group, { params: { name } })}
        remove={() => send(groupRoutes.delete, { params: { name } })}
      />
    ),
  },
];

export function GroupsPage(): VNode {
  return (
    <ListPage
      title="Groups"
      noun="group"
      icon="group"
      about="A group's members have its roles. Add them by hand, or let your sign-in provider name them."
      loaded={useRoute(groupRoutes.list, {})}
      columns={columns}
      keyOf={({ name }) => name}
      textOf={(group) => [group.name, group.claim, accessOf(group), ...namesOf(group)]}
      AddForm={NewGroupForm}
      EditForm={GroupForm}
    />
  );
}

function NewGroupForm({ onClose }: { onClose(): void }): VNode {
  const form = useForm({ name: "", claim: "" });
  const add = async (values: typeof form.values): Promise<void> => {
    const { name } = await send(groupRoutes.create, { body: { ...values, claim: values.claim.trim() || undefined } });
    toast(`Added ${name}`);
    onClose();
    replaceView({ open: name });
  };
  return (
    <FormModal shape="dialog" title="Add group" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField name="name" label="Name" isRequired isFirst />
      <TextField
        name="claim"
        label="Name at the provider"
        kind="code"
        hint="Only if your sign-in provider calls it something else, such as an id or a path."
      />
    </FormModal>
  );
}

function GroupForm({ row: group, onClose }: { row: Group; onClose(): void }): VNode {
  const { name } = group;
  const form = useForm<Values>({ ...roleValues(group), members: namesOf(group, "hand") });
  const save = async ({ members, ...roles }: Values): Promise<void> => {
    const [wanted, before] = [members as string[], form.initial.members as string[]];
    const add = wanted.filter((one) => !before.includes(one));
    const remove = before.filter((one) => !wanted.includes(one));
    await send(groupRoutes.changeRoles, {
      params: { name },
      body: { ...editedRoles(roles, form.initial), add, remove },
    });
    toast(`Saved ${name}`);
    onClose();
  };
  return (
    <FormModal title={name} verb="Save" form={form} onSubmit={save} onClose={onClose}>
      <RoleFields values={form.values} />
      <Members group={group} />
    </FormModal>
  );
}

function Members({ group }: { group: Group }): VNode {
  const users = useRoute(userRoutes.list, {}).value ?? [];
  const [chosen = [], setChosen] = useValue<string[]>("members");
  const claimed = namesOf(group, "provider");
  const choices = users.map(({ name }) => ({
    value: name,
    title: name,
    description: claimed.includes(name) ? "a member by the provider" : undefined,
  }));
  const hint = `Whoever the sign-in provider puts in “${group.claim}” is a member too.`;
  return (
    <Checklist
      name="members"
      label="Members added by hand"
      hint={hint}
      choices={choices}
      chosen={chosen}
      onChange={setChosen}
    />
  );
}

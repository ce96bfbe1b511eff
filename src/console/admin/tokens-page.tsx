import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Token, tokenRoutes, userRoutes } from "../../api/routes/users.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { RemoveButton } from "../ui/confirm.tsx";
import { Status, Time } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { Modal } from "../ui/modal.tsx";
import { Notice } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";

const lifetimes: Option[] = [
  ["1d", "In a day"],
  ["30d", "In 30 days"],
  ["90d", "In 90 days"],
  ["365d", "In a year"],
  ["never", "Never"],
];

const columns: Column<Token>[] = [
  { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
  { title: "User", cell: ({ user }) => user },
  { title: "Added", width: "11em", kind: "minor", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: "Expires", width: "8.5em", cell: (token) => <Expiry {...token} /> },
  {
    title: "Actions",
    width: "4.5em",
    kind: "actions",
    cell: ({ name, user }) => (
      <RemoveButton
        name={name}
        consequence="The token is revoked. Whatever uses it is cut off at once."
        remove={() => send(tokenRoutes.revoke, { params: { name }, query: { user } })}
      />
    ),
  },
];

export function TokensPage(): VNode {
  return (
    <ListPage
      title="Tokens"
      noun="token"
      icon="key"
      about="An MCP client or the command line sends a token with every request, and gets its user's rights."
      loaded={useRoute(tokenRoutes.list, {})}
      columns={columns}
      keyOf={({ user, name }) => `${user}/${name}`}
      textOf={({ name, user }) => [name, user]}
      AddForm={TokenForm}
    />
  );
}

function Expiry({ expiresAt }: Token): VNode {
  if (!expiresAt) return <>never</>;
  return Date.parse(expiresAt) > Date.now() ? <Time at={expiresAt} /> : <Status tone="bad">Expired</Status>;
}

function TokenForm({ onClose }: { onClose(): void }): VNode {
  const { me } = useWorkspace();
  const form = useForm({ name: "", user: me.name, expiresIn: "90d" });
  const [token, setToken] = useState<string>();
  if (token) return <NewToken token={token} onClose={onClose} />;
  const add = async (body: typeof form.values): Promise<void> =>
    setToken((await send(tokenRoutes.create, { body })).token);
  return (
    <FormModal shape="dialog" title="Add token" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField name="name" label="Name" hint="What it is for, such as laptop." isRequired isFirst />
      {me.isAdmin && <HolderField />}
      <SelectField name="expiresIn" label="Expires" options={lifetimes} />
    </FormModal>
  );
}

function HolderField(): VNode {
  const { value: users = [] } = useRoute(userRoutes.list, {});
  return <SelectField name="user" label="User" options={users.map(({ name }) => [name, name])} />;
}

function NewToken({ token, onClose }: { token: string; onClose(): void }): VNode {
  return (
    <Modal shape="dialog" title="Your new token" onClose={onClose}>
      <div class="sheet-body">
        <Code text={token} what="token" />
        <Notice tone="warn">Copy it now. The hub keeps only its hash, so it cannot be shown again.</Notice>
      </div>
      <div class="sheet-foot">
        <Button kind="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Modal>
  );
}

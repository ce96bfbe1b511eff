import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { serverRoutes } from "../../api/routes/servers.ts";
import { type Token, tokenRoutes, userRoutes } from "../../api/routes/users.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { useLeaveGuard } from "../data/unsaved.ts";
import { useRoute } from "../data/use-load.ts";
import { useView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { confirm } from "../ui/confirm.tsx";
import { capitalized, fromNow } from "../ui/format.ts";
import { Facts, Time, UserName } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { Notice } from "../ui/states.tsx";

export type IssuedToken = Token & { token: string };

const lifetimes = [
  { days: 1, title: "In a day" },
  { days: 30, title: "In 30 days" },
  { days: 90, title: "In 90 days" },
  { days: 365, title: "In a year" },
];

export function TokenForm({ onClose }: { onClose(): void }): VNode {
  const { me } = useWorkspace();
  // An admin must pick the user: defaulting to themselves would hand out a token for the whole hub.
  const { user = "" } = useView();
  const form = useForm({ name: "", user: me.isAdmin ? user : me.name, expiresIn: "90d", only: "" });
  const [issued, setIssued] = useState<IssuedToken>();
  if (issued) return <NewToken issued={issued} onClose={onClose} />;
  const add = async ({ only, ...body }: typeof form.values): Promise<void> => {
    if (!body.user) throw invalidField("user", "is required.");
    setIssued(await send(tokenRoutes.create, { body: { ...body, only: only ? JSON.parse(only) : undefined } }));
  };
  return (
    <FormModal shape="dialog" title="Add token" verb="Add" form={form} onSubmit={add} onClose={onClose}>
      <TextField name="name" label="Name" hint="What it is for, such as laptop." isRequired isFirst />
      {me.isAdmin && <HolderField />}
      <ScopeField />
      <ExpiryField />
    </FormModal>
  );
}

function HolderField(): VNode {
  const { value: users = [] } = useRoute(userRoutes.list, {});
  const options = users.map(({ name, isAdmin }): Option => [name, isAdmin ? `${name} (holds the whole hub)` : name]);
  return <SelectField name="user" label="User" options={[["", "Pick whose token it is"], ...options]} isRequired />;
}

/** An option's value is the request's `only`, as JSON. */
function ScopeField(): VNode {
  const { me, folders } = useWorkspace();
  const { value: servers = [] } = useRoute(serverRoutes.list, {});
  const options = servers.map(({ folderKey, slug }): Option => {
    const folder = folders.find(({ Key }) => Key === folderKey);
    return [JSON.stringify({ folderKey, slug }), `Only ${slug} in ${folder?.FullyQualifiedName}`];
  });
  if (me.isAdmin) options.unshift([JSON.stringify("metrics"), "Only /metrics"]);
  return <SelectField name="only" label="Good for" options={[["", "All that its user may do"], ...options]} />;
}

/** Except for an admin, a new token ends with the one that made it, so longer lifetimes are not offered. */
function ExpiryField(): VNode {
  const { isAdmin } = useWorkspace().me;
  const { value: tokens } = useRoute(tokenRoutes.list, {});
  const parent = isAdmin ? undefined : tokens?.find(({ isCurrent }) => isCurrent);
  const end = parent?.expiresAt;
  const daysLeft = end ? (Date.parse(end) - Date.now()) / 86_400_000 : Infinity;
  const options = lifetimes.filter(({ days }) => days < daysLeft).map(({ days, title }): Option => [`${days}d`, title]);
  // The hub shortens a longer lifetime, so the default of 90 days can stand for the longest.
  const longest: Option = [
    daysLeft > 90 ? "never" : "90d",
    end ? `${capitalized(fromNow(end))}, with ${parent.name}` : "Never",
  ];
  const hint = parent && `It also ends when ${parent.name}, which you signed in with, is revoked.`;
  return <SelectField name="expiresIn" label="Expires" options={[...options, longest]} hint={hint} />;
}

function mayCloseUncopied(): Promise<boolean> {
  return confirm({
    title: "Close without copying it?",
    consequence: "It cannot be shown again.",
    verb: "Close anyway",
  });
}

export function NewToken({ issued, onClose }: { issued: IssuedToken; onClose(): void }): VNode {
  const { token, name, user, expiresAt, goodFor } = issued;
  const [isCopied, setCopied] = useState(false);
  const close = useLeaveGuard(!isCopied, mayCloseUncopied, onClose);
  const facts = {
    Name: name,
    User: <UserName name={user} />,
    "Good only for": goodFor,
    Expires: expiresAt ? <Time at={expiresAt} /> : "never",
  };
  return (
    <Modal shape="dialog" title="New token" onClose={close}>
      <div class="sheet-body">
        <Code text={token} what="token" isFirst onCopy={() => setCopied(true)} />
        <Notice tone="warn">Copy it now. The hub keeps only its hash, so it cannot be shown again.</Notice>
        <Facts facts={facts} />
      </div>
      <div class="sheet-foot">
        <Button kind="primary" onClick={close}>
          Done
        </Button>
      </div>
    </Modal>
  );
}

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Connection, connectionRoutes, type SignIn } from "../../api/routes/connections.ts";
import { send } from "../data/api.ts";
import { useForm } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { SignInDialog } from "./sign-in-dialog.tsx";

/** Signs in again with another client, secret, scope or resource. */
export function ChangeSignIn({ id, name }: Pick<Connection, "id" | "name">): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button kind="quiet" icon="edit" label={`Change ${name}`} onClick={() => setOpen(true)} />
      {isOpen && <ChangeForm id={id} name={name} onClose={() => setOpen(false)} />}
    </>
  );
}

function ChangeForm({ id, name, onClose }: { id: string; name: string; onClose(): void }): VNode {
  const form = useForm({ clientId: "", clientSecret: "", scope: "", resource: "" });
  const [signIn, setSignIn] = useState<SignIn>();
  const start = async (typed: typeof form.values): Promise<void> => {
    const body = Object.fromEntries(Object.entries(typed).filter(([, value]) => value));
    setSignIn(await send(connectionRoutes.signInAgain, { params: { id }, body }));
  };
  if (signIn) return <SignInDialog signIn={signIn} onSignedIn={onClose} onCancel={() => setSignIn(undefined)} />;
  return (
    <FormModal shape="dialog" title={`Change ${name}`} verb="Sign in" form={form} onSubmit={start} onClose={onClose}>
      <p>What you leave empty stays as it is. Nothing changes until the sign-in succeeds.</p>
      <TextField name="clientId" label="Client ID" hint="If this client has a secret, give that too." isFirst />
      <TextField name="clientSecret" label="Client secret" kind="secret" />
      <TextField name="scope" label="Scope" hint="Replaces all the scopes that it has." />
      <TextField name="resource" label="Resource" kind="code" hint="The resource indicator, or none." />
    </FormModal>
  );
}

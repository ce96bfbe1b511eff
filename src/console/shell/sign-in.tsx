import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Failure } from "../../diagnostics/failure.ts";
import { signIn } from "../data/session.ts";
import { useForm } from "../forms/form.ts";
import { FormElement } from "../forms/form-element.tsx";
import { TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Logo } from "../ui/labels.tsx";
import { FailureNotice } from "../ui/states.tsx";

export function SignIn({ linkFailure }: { linkFailure?: Failure }): VNode {
  useEffect(() => {
    document.title = "Sign in · uip";
  }, []);
  const form = useForm({ token: "" });
  const button = (
    <Button kind="primary" type="submit" isBusy={form.isBusy}>
      Sign in
    </Button>
  );
  return (
    <main class="sign-in">
      <Logo />
      <h1>Sign in to the console</h1>
      {linkFailure && !form.isChanged && <FailureNotice failure={linkFailure} />}
      <p class="muted">Run this in a terminal, and open the link that it gives:</p>
      <Code text="uip hub console" what="command" />
      <p class="divider">or</p>
      <FormElement form={form} onSubmit={({ token }) => signIn(token)} buttons={button}>
        <TextField name="token" label="Token" kind="secret" placeholder="uip_…" />
      </FormElement>
    </main>
  );
}

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { consentPage } from "../../api/routes/console.ts";
import type { Failure } from "../../diagnostics/failure.ts";
import { asFailure } from "../data/http.ts";
import { signIn, wasEnded } from "../data/session.ts";
import { ssoOffer, startSso } from "../data/sso.ts";
import { useStore } from "../data/store.ts";
import { leaveGuards } from "../data/unsaved.ts";
import { useLoad } from "../data/use-load.ts";
import { useView } from "../data/view.ts";
import { useForm } from "../forms/form.ts";
import { FormElement } from "../forms/form-element.tsx";
import { TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Logo } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { FailureNotice, Notice } from "../ui/states.tsx";

export function SignInPage({ linkFailure }: { linkFailure?: Failure }): VNode {
  useEffect(() => {
    document.title = "Sign in · uip";
  }, []);
  return (
    <main class="sign-in">
      <Logo />
      <h1>Sign in to the console</h1>
      {useView().page === consentPage && <p>An MCP client asks to use this hub. Sign in, then allow or deny it.</p>}
      {useStore(wasEnded) && <Notice tone="warn">Your session has ended: it expired, or its token was revoked.</Notice>}
      <SignInWays linkFailure={linkFailure} />
    </main>
  );
}

/** For a session that ends under a form with edits, which waits underneath. */
export function SignInOverEdits(): VNode {
  const leave = async (): Promise<void> => {
    if (await leaveGuards.value[0]?.()) leaveGuards.set([]);
  };
  return (
    <Modal shape="dialog" title="Your session has ended" onClose={leave}>
      <div class="sheet-body">
        <p>Your changes are still here. Sign in again, here or in another tab, and then save them.</p>
        <SignInWays keepsPage />
      </div>
    </Modal>
  );
}

function SignInWays({ linkFailure, keepsPage }: { linkFailure?: Failure; keepsPage?: boolean }): VNode {
  const form = useForm({ token: "" });
  const button = (
    <Button kind="primary" type="submit" isBusy={form.isBusy}>
      Sign in
    </Button>
  );
  return (
    <>
      {linkFailure && !form.isChanged && <FailureNotice failure={linkFailure} />}
      <ProviderButton keepsPage={keepsPage} />
      <p class="muted">Run this in a terminal, and open the link that it gives:</p>
      <Code text="uip hub console" what="command" />
      <p class="divider">or</p>
      <FormElement form={form} onSubmit={({ token }) => signIn(token)} buttons={button}>
        <TextField name="token" label="Token" kind="secret" placeholder="uip_…" isFirst />
      </FormElement>
    </>
  );
}

/** Shows nothing on a hub with no single sign-on. With `keepsPage`, the sign-in happens in another tab. */
function ProviderButton({ keepsPage }: { keepsPage?: boolean }): VNode | null {
  const { provider, consoleUrl = "" } = useLoad("sso", ssoOffer).value ?? {};
  const [failure, setFailure] = useState<Failure>();
  if (!provider) return null;
  // The provider sends people back to the public URL, and another origin's storage would be out of reach there.
  const isElsewhere = new URL(consoleUrl).origin !== location.origin;
  return (
    <>
      {keepsPage || isElsewhere ? (
        <a
          class="button primary"
          href={consoleUrl + (keepsPage ? "" : location.hash)}
          target={keepsPage ? "_blank" : undefined}
        >
          {keepsPage ? `Sign in with ${provider} in a new tab` : `Go to ${new URL(consoleUrl).host} for single sign-on`}
        </a>
      ) : (
        <Button kind="primary" onClick={() => startSso().catch((error) => setFailure(asFailure(error)))}>
          Sign in with {provider}
        </Button>
      )}
      {failure && <FailureNotice failure={failure} />}
      <p class="divider">or</p>
    </>
  );
}

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { consentPage, linkParameter } from "../../api/routes/console.ts";
import { answerParameter } from "../../api/routes/sso.ts";
import type { Failure } from "../../diagnostics/failure.ts";
import { ConsentPage } from "../clients/consent-page.tsx";
import { asFailure } from "../data/http.ts";
import { session, signIn } from "../data/session.ts";
import { finishSso } from "../data/sso.ts";
import { useStore } from "../data/store.ts";
import { leaveGuards } from "../data/unsaved.ts";
import { replaceView, useView } from "../data/view.ts";
import { Confirmation } from "../ui/confirm.tsx";
import { toastFailure } from "../ui/toasts.ts";
import { SignInOverEdits, SignInPage } from "./sign-in.tsx";
import { SignedIn } from "./signed-in.tsx";

export function App(): VNode | null {
  const current = useStore(session);
  const hasUnsaved = useStore(leaveGuards).length > 0;
  const link = useSignInLink();
  const { page } = useView();
  if (link.isPending) return null;
  if (current && page === consentPage) return <ConsentPage key={current.proof} />;
  return (
    <>
      {current || hasUnsaved ? <SignedIn /> : <SignInPage linkFailure={link.failure} />}
      {!current && hasUnsaved && <SignInOverEdits />}
      <Confirmation />
    </>
  );
}

/** Signs in with a link's token or a provider's answer, and removes it from the address bar and the history. */
function useSignInLink(): { isPending?: boolean; failure?: Failure } {
  const { [linkParameter]: token, [answerParameter]: answer } = useView();
  const [state, setState] = useState<ReturnType<typeof useSignInLink>>({ isPending: Boolean(token ?? answer) });
  useLayoutEffect(() => {
    if (!token && !answer) return;
    setState({ isPending: true });
    replaceView({ [linkParameter]: undefined, [answerParameter]: undefined });
    (answer ? finishSso(answer) : signIn(token ?? "")).then(
      () => setState({}),
      (error) => {
        if (session.value) toastFailure(error);
        setState({ failure: session.value ? undefined : asFailure(error) });
      },
    );
  }, [token, answer]);
  return state;
}

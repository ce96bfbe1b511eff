import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { connectionRoutes, type SignIn } from "../../api/routes/connections.ts";
import { send } from "../data/api.ts";
import { Button } from "../ui/button.tsx";
import { SignInDialog } from "./sign-in-dialog.tsx";

export function SignInAgain({ id }: { id: string }): VNode {
  const [signIn, setSignIn] = useState<SignIn>();
  const start = async (): Promise<void> =>
    setSignIn(await send(connectionRoutes.signInAgain, { params: { id }, body: {} }));
  const end = (): void => setSignIn(undefined);
  return (
    <>
      <Button kind="quiet" icon="key" label="Sign in again" onClick={start} />
      {signIn && <SignInDialog signIn={signIn} onSignedIn={end} onCancel={end} />}
    </>
  );
}

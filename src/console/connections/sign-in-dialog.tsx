import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Connection, connectionRoutes, type SignIn } from "../../api/routes/connections.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { poll, reloadViews, send } from "../data/api.ts";
import { asFailure } from "../data/http.ts";
import { useStore } from "../data/store.ts";
import { Button } from "../ui/button.tsx";
import { Modal } from "../ui/modal.tsx";
import { FailureNotice, Waiting } from "../ui/states.tsx";
import { toast } from "../ui/toasts.ts";
import { repeatedSignIn, signInAgain } from "./sign-in-again.ts";

interface SignInDialogProps {
  signIn: SignIn;
  onSignedIn(connection: Connection): void;
  onCancel(): unknown;
}

/** Sends the user to the OAuth server in a window of its own, and waits for the hub to take the redirect. */
export function SignInDialog({ signIn: { connection, authUrl }, onSignedIn, onCancel }: SignInDialogProps): VNode {
  const [failure, setFailure] = useState<Failure>();
  useEffect(() => {
    const waiting = new AbortController();
    // Client credentials need no browser.
    if (authUrl) open(authUrl, "_blank", "popup,noopener,noreferrer,width=560,height=720");
    awaitSignIn(connection, waiting.signal).then(
      (signedIn) => {
        reloadViews();
        toast(`Signed in to ${signedIn.name}`);
        onSignedIn(signedIn);
      },
      (error) => setFailure(asFailure(error)),
    );
    return () => waiting.abort();
  }, [authUrl]);
  return (
    <Modal shape="dialog" title={`Sign in to ${connection.name}`} onClose={onCancel}>
      <div class="sheet-body">
        {failure ? (
          <FailureNotice failure={failure} />
        ) : (
          authUrl && (
            <>
              <Waiting>Waiting for you to sign in at {new URL(authUrl).host}…</Waiting>
              <p class="muted">
                If no window opened,{" "}
                <a href={authUrl} target="_blank" rel="noopener noreferrer">
                  open the sign-in page
                </a>
                .
              </p>
            </>
          )
        )}
      </div>
      <div class="sheet-foot">
        <Button onClick={onCancel}>Cancel</Button>
      </div>
    </Modal>
  );
}

async function awaitSignIn({ id }: Connection, signal: AbortSignal): Promise<Connection> {
  const connection = await poll(
    () => send(connectionRoutes.get, { params: { id } }),
    ({ isSigningIn }) => !isSigningIn,
    signal,
  );
  if (connection.state === "Enabled" && !connection.problem) return connection;
  throw new Failure("upstream_failed", connection.problem ?? "Nobody signed in in time.", {
    instructions: "Cancel, and start the sign-in again.",
  });
}

export function SignInAgain({ id }: { id: string }): VNode {
  return <Button kind="quiet" icon="key" label="Sign in again" onClick={() => signInAgain(id)} />;
}

export function RepeatedSignIn(): VNode | null {
  const signIn = useStore(repeatedSignIn);
  const end = (): void => repeatedSignIn.set(undefined);
  useEffect(() => end, []);
  return signIn ? <SignInDialog signIn={signIn} onSignedIn={end} onCancel={end} /> : null;
}

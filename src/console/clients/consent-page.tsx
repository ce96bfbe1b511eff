import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type ConsentRequest, consentRoutes } from "../../api/routes/consent.ts";
import { consentPage } from "../../api/routes/console.ts";
import { hubRoutes } from "../../api/routes/hub.ts";
import type { Failure } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { asFailure } from "../data/http.ts";
import { signOut } from "../data/session.ts";
import { useRoute } from "../data/use-load.ts";
import { replaceView, useView } from "../data/view.ts";
import { type Option, Options } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Facts, Logo, Time } from "../ui/labels.tsx";
import { Notice } from "../ui/states.tsx";

/** Asks whether an MCP client may act for whoever is signed in. The client's request stays in the address. */
export function ConsentPage(): VNode {
  const { request = "" } = useView();
  const { value: me } = useRoute(hubRoutes.me, {});
  const { value: asked, failure } = useRoute(consentRoutes.read, { query: { request } });
  useEffect(() => {
    document.title = "Allow a client · uip";
  }, []);
  // Signing out forgets the view, but the request is for whoever signs in next.
  const changeUser = (): Promise<void> => signOut().then(() => replaceView({ page: consentPage, request }));
  return (
    <main class="sign-in consent">
      <Logo />
      {asked && <ConsentForm key={request} request={request} asked={asked} />}
      {!asked && failure && (
        <>
          <h1>This client cannot sign in</h1>
          <Refusal failure={failure} />
        </>
      )}
      {!asked && !failure && <div class="skeleton" role="status" aria-label="Loading" />}
      {me && (
        <p class="muted">
          Signed in as <strong>{me.name}</strong>{" "}
          <Button kind="quiet" onClick={changeUser}>
            Sign out
          </Button>
        </p>
      )}
    </main>
  );
}

function ConsentForm({ request, asked }: { request: string; asked: ConsentRequest }): VNode {
  const { clientName, publisher, redirectUri, isLocal, choices, expiresAt, endsWith } = asked;
  const [scope, setScope] = useState(choices.length === 1 ? choices[0]?.scope : undefined);
  const [failure, setFailure] = useState<Failure>();
  const [outcome, setOutcome] = useState<"allowed" | "refused">();
  const answer = async (allow?: string): Promise<void> => {
    try {
      const reply = await send(consentRoutes.answer, { body: { request, allow } });
      // A redirect to an app's own URL scheme leaves this page open, so it shows the outcome.
      setOutcome(allow ? "allowed" : "refused");
      location.replace(reply.location);
    } catch (error) {
      setFailure(asFailure(error));
    }
  };
  if (outcome) return <h1>{`You have ${outcome} ${clientName}. You can close this tab.`}</h1>;

  const chosen = choices.find((choice) => choice.scope === scope);
  const options = choices.map(({ scope, title }): Option => [scope, title]);
  const picker = (
    <select aria-label="Server" onChange={({ currentTarget }) => setScope(currentTarget.value)}>
      <Options options={[["", "Pick the server that you gave it"], ...options]} selected={scope ?? ""} />
    </select>
  );
  const facts = {
    "May use": (
      <>
        {choices.length === 1 ? <strong>{chosen?.title}</strong> : picker}
        <small>{chosen?.url}</small>
      </>
    ),
    "Sends you to": (
      <>
        <strong>{isLocal ? "A program on this computer" : new URL(redirectUri).host}</strong>
        <small>{redirectUri}</small>
      </>
    ),
    "Named by": publisher ?? "Itself. Any client can take this name.",
    Ends: (
      <>
        <Time at={expiresAt} />
        {endsWith && `, or when your token ${endsWith} is revoked`}
      </>
    ),
  };
  return (
    <>
      <h1>Allow {clientName} to act for you?</h1>
      <Facts facts={facts} />
      <Notice tone="warn">Allow it only if you have just asked this client to connect.</Notice>
      {failure && <Refusal failure={failure} />}
      <div class="form-buttons">
        <Button onClick={() => answer()}>Deny</Button>
        <Button kind="primary" disabled={!chosen} onClick={() => answer(scope)}>
          Allow
        </Button>
      </div>
    </>
  );
}

/** Not `FailureNotice`, whose links lead to console pages that are not shown here. */
function Refusal({ failure: { message, details } }: { failure: Failure }): VNode {
  return (
    <Notice tone="bad">
      <strong>{message}</strong> {details.instructions}
    </Notice>
  );
}

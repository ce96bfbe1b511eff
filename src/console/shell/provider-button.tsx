import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../../diagnostics/failure.ts";
import { asFailure } from "../data/http.ts";
import { ssoOffer, startSso } from "../data/sso.ts";
import { useLoad } from "../data/use-load.ts";
import { Button } from "../ui/button.tsx";
import { FailureNotice } from "../ui/states.tsx";

/** Shows nothing on a hub with no single sign-on. With `keepsPage`, the sign-in happens in another tab. */
export function ProviderButton({ keepsPage }: { keepsPage?: boolean }): VNode | null {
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

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { useFolder, useWorkspace } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { Status } from "../ui/labels.tsx";
import { FailureNotice } from "../ui/states.tsx";
import { toast } from "../ui/toasts.ts";
import { NewConnection, type Protocol, protocols } from "./new-connection.tsx";
import { SignInAgain } from "./sign-in-dialog.tsx";

/** The connection that a server or agent uses for this user's calls, in place of its default. */
export function OwnConnection({ protocol, slug }: { protocol: Protocol; slug: string }): VNode {
  const { userId } = useWorkspace().me;
  const { folderKey } = useFolder();
  const [isAdding, setAdding] = useState(false);
  const routes = protocols[protocol].userConnections;
  const { value, failure } = useRoute(routes.list, { folderKey, params: { slug } });
  const own = value?.find((one) => one.userId === userId);
  const isActive = own?.status === "Active";
  const detach = async (): Promise<void> => {
    await send(routes.delete, { folderKey, params: { slug, userId } });
    toast("Your calls use the default again");
  };
  return (
    <section class="card" aria-label="Your connection">
      <div>
        <h3>Your connection</h3>
        {own && (
          <Status tone={isActive ? "good" : "warn"}>
            {isActive
              ? "Your calls use your own account."
              : "Your calls fail until you sign in again or stop using it."}
          </Status>
        )}
        {value && !own && <p class="muted">None. Your calls use the same credentials as everyone's.</p>}
        {failure && <FailureNotice failure={failure} />}
      </div>
      {own?.connectionName && !isActive && <SignInAgain id={own.connectionId} />}
      {own && <Button onClick={detach}>Stop using it</Button>}
      {value && !own && <Button onClick={() => setAdding(true)}>Use your own account</Button>}
      {isAdding && <NewConnection protocol={protocol} personalFor={slug} onClose={() => setAdding(false)} />}
    </section>
  );
}

import type { VNode } from "preact";
import { type Connection, connectionRoutes } from "../../api/routes/connections.ts";
import { removalRoutes } from "../../api/routes/removals.ts";
import { reloadViews, send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { useFolder, useWorkspace } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { Status, Tag, Time } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { RemoveButton, UsedBy } from "../ui/removal.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";
import { ChangeSignIn } from "./change-sign-in.tsx";
import { NewConnection } from "./new-connection.tsx";
import { SignInAgain } from "./sign-in-dialog.tsx";

const tones = { Enabled: "good", Pending: "idle", Expired: "warn", Failed: "bad" } as const;

const columns: Column<Connection>[] = [
  {
    title: "Name",
    cell: ({ name, isPersonal, apiBaseUri, neededScope }) => (
      <>
        <strong>{name}</strong> {isPersonal && <Tag>Personal</Tag>} {neededScope && <Tag>Lacks {neededScope}</Tag>}
        <div class="muted">
          <code>{apiBaseUri}</code>
        </div>
      </>
    ),
  },
  { title: "State", width: "8em", cell: ({ state }) => <Status tone={tones[state]}>{state}</Status> },
  { title: "Used by", width: "16%", kind: "titled", cell: ({ usedBy }) => <UsedBy dependents={usedBy} /> },
  { title: "Owner", width: "8em", kind: "titled", cell: ({ owner }) => owner },
  {
    title: "Added",
    width: "9em",
    kind: "titled",
    cell: ({ createTime }) => createTime && <Time at={createTime} isExact />,
  },
  { title: "Actions", width: "12em", kind: "actions", cell: (connection) => <Actions {...connection} /> },
];

export function ConnectionsPage(): VNode {
  const { folderKey, folderName, canEdit } = useFolder();
  return (
    <ListPage
      title="Connections"
      within={folderName}
      noun="connection"
      icon="plug"
      about="A connection is a sign-in at an OAuth server. It supplies the Authorization header of a remote server or agent. To use your own account, open the server and go to Connect."
      loaded={useRoute(connectionRoutes.list, { folderKey })}
      columns={columns}
      keyOf={({ id }) => id}
      textOf={({ name, apiBaseUri, owner }) => [name, apiBaseUri, owner]}
      stateOf={({ state }) => state}
      AddForm={canEdit ? NewConnection : undefined}
    />
  );
}

function Actions({ id, name, isPersonal, owner }: Connection): VNode {
  const { me } = useWorkspace();
  const params = { id };
  const check = async (): Promise<void> => {
    const { status, message } = await send(connectionRoutes.ping, { params });
    // A ping renews the tokens, so it may have changed the state.
    reloadViews();
    toast(`${name}: ${status}. ${message ?? ""}`, status === "Enabled" ? "good" : "bad");
  };
  return (
    <>
      <Button kind="quiet" icon="check" label={`Check ${name}`} onClick={check} />
      {(!isPersonal || owner === me.name) && <SignInAgain id={id} />}
      {(!isPersonal || owner === me.name) && <ChangeSignIn id={id} name={name} />}
      <RemoveButton
        name={name}
        owner={isPersonal ? owner : undefined}
        consequence="Its tokens are erased, so nothing can sign in with it any more."
        preview={() => send(removalRoutes.connection, { params })}
        remove={() => send(connectionRoutes.delete, { params })}
      />
    </>
  );
}

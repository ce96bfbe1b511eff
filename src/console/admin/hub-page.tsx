import type { VNode } from "preact";
import { gatewayRoutes, type HubStatus, type ReplicaStatus } from "../../api/routes/gateway.ts";
import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import { send } from "../data/api.ts";
import { useLive } from "../data/use-load.ts";
import { useView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { Facts, Status, Time } from "../ui/labels.tsx";
import { Page } from "../ui/page.tsx";
import { FailureNotice, WhenLoaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { EditSettingsButton, HubSettingsList } from "./hub-settings.tsx";

const tabs: [string, string][] = [
  ["status", "Status"],
  ["settings", "Settings"],
];

export function HubPage(): VNode {
  const tab = useView().tab === "settings" ? "settings" : "status";
  return (
    <Page title="Overview" action={tab === "settings" && <EditSettingsButton />}>
      <Tabs label="Parts of the page" tabs={tabs} current={tab} viewOf={(id) => ({ tab: id })} />
      {tab === "settings" ? <HubSettingsList /> : <CurrentStatus />}
    </Page>
  );
}

function CurrentStatus(): VNode {
  const loaded = useLive("status", 5000, () => send(gatewayRoutes.status, {}));
  return (
    <WhenLoaded loaded={loaded}>
      {(status) => (
        <div class="page-body">
          {loaded.failure && <FailureNotice failure={loaded.failure} />}
          <Facts facts={factsOf(status)} />
          {status.replicas && (
            <>
              <h2>Replicas</h2>
              <Table label="replicas" rows={status.replicas} columns={replicaColumns} keyOf={({ id }) => id} />
            </>
          )}
          {status.tunnels.length > 0 && (
            <>
              <h2>Tunnels</h2>
              <Table label="tunnels" rows={status.tunnels} columns={tunnelColumns} keyOf={(_, index) => index} />
            </>
          )}
        </div>
      )}
    </WhenLoaded>
  );
}

function factsOf({
  url,
  version,
  replicas,
  sessions,
  children,
  callsInFlight,
  tunnels,
}: HubStatus): Record<string, string> {
  return {
    URL: url,
    Version: version,
    Database: replicas ? "PostgreSQL" : "SQLite",
    Sessions: sessions.toLocaleString(),
    Children: children.toLocaleString(),
    "Calls in flight": callsInFlight.toLocaleString(),
    Tunnels: tunnels.length.toLocaleString(),
  };
}

function countColumn(title: string, name: "sessions" | "children" | "callsInFlight"): Column<ReplicaStatus> {
  return {
    title,
    width: name === "callsInFlight" ? "11em" : "7.5em",
    kind: "titled",
    cell: (replica) => (replica.isReachable ? replica[name].toLocaleString() : <span class="muted">unknown</span>),
  };
}

const replicaColumns: Column<ReplicaStatus>[] = [
  {
    title: "Replica",
    cell: ({ url, id }) => (
      <>
        {url} <small>{id}</small>
      </>
    ),
  },
  {
    title: "Status",
    width: "10em",
    cell: ({ isReachable }) => (
      <Status tone={isReachable ? "good" : "bad"}>{isReachable ? "Reachable" : "Unreachable"}</Status>
    ),
  },
  countColumn("Sessions", "sessions"),
  countColumn("Children", "children"),
  countColumn("Calls in flight", "callsInFlight"),
];

const tunnelColumns: Column<TunnelStatus>[] = [
  { title: "Tunnel", cell: (tunnel) => <TunnelName tunnel={tunnel} /> },
  { title: "User", width: "25%", kind: "titled", cell: ({ user }) => user },
  { title: "Connected", width: "12em", kind: "titled", cell: ({ connectedAt }) => <Time at={connectedAt} /> },
];

function TunnelName({ tunnel }: { tunnel: TunnelStatus }): VNode {
  const { folders } = useWorkspace();
  if (tunnel.kind === "relay") return <>Relay to {tunnel.allow.join(", ")}</>;
  const folder = folders.find(({ Key }) => Key === tunnel.folderKey);
  return (
    <>
      Host of {tunnel.slug} <small>{folder?.FullyQualifiedName}</small>
    </>
  );
}

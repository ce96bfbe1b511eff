import type { FunctionComponent, VNode } from "preact";
import { removalRoutes } from "../../api/routes/removals.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import type { Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { send } from "../data/api.ts";
import { useKept } from "../data/unsaved.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { useFolder, useWorkspace } from "../data/workspace.ts";
import { RulesTab } from "../rules/rules-tab.tsx";
import { ChangesTab } from "../tools/changes-tab.tsx";
import { ToolsTab } from "../tools/tools-tab.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { HealthNotice } from "../ui/health.tsx";
import { Modal } from "../ui/modal.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import { Empty, WhenLoaded } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import {
  closePanel,
  deactivateServer,
  refreshOrReview,
  removeServer,
  restartServer,
  serverInput,
  useIsAsked,
} from "./actions.ts";
import { ConnectTab } from "./connect-tab.tsx";
import { DetailsTab } from "./details-tab.tsx";
import { ServerStatus, TypeTag } from "./labels.tsx";
import { LogsTab } from "./logs-tab.tsx";
import { ServerForm } from "./server-form.tsx";
import { UpgradeForm } from "./upgrade-form.tsx";

interface Tab {
  id: string;
  title: string;
  Content: FunctionComponent<{ server: Server }>;
}

const toolsTab: Tab = { id: "tools", title: "Tools", Content: ToolsTab };
const changesTab: Tab = { id: "changes", title: "Changes", Content: ChangesTab };
const rulesTab: Tab = { id: "rules", title: "Rules", Content: RulesTab };
const logsTab: Tab = { id: "logs", title: "Logs", Content: LogsTab };
const otherTabs: Tab[] = [
  { id: "connect", title: "Connect", Content: ConnectTab },
  { id: "details", title: "Details", Content: DetailsTab },
];

export function ServerPanel({ slug }: { slug: string }): VNode {
  const { folderKey } = useFolder();
  const loaded = useRoute(serverRoutes.get, serverInput({ folderKey, slug }));
  const { value: server, failure } = loaded;
  const isGone = useKept(failure?.code === "not_found");
  const marks = server && (
    <>
      <TypeTag server={server} />
      <ServerStatus server={server} />
    </>
  );
  return (
    <Modal shape="drawer" title={server?.name ?? slug} aside={marks} onClose={closePanel}>
      {isGone && failure ? (
        <Empty icon="server" title={failure.message}>
          <Button onClick={closePanel}>Back to the list</Button>
        </Empty>
      ) : (
        <WhenLoaded loaded={loaded}>{(found) => <Panel server={found} />}</WhenLoaded>
      )}
    </Modal>
  );
}

function Panel({ server }: { server: Server }): VNode {
  const { canEdit } = useFolder();
  const { tab: wanted } = useView();
  const canRefresh = canEdit && typeOf(server).refresh !== "authored";
  const hasLog = canEdit && (typeOf(server).runsProgram || typeOf(server).registersItself);
  const tabs = [
    toolsTab,
    ...(canEdit ? [rulesTab] : []),
    ...(canRefresh ? [changesTab] : []),
    ...(hasLog ? [logsTab] : []),
    ...otherTabs,
  ];
  const { id, Content } = tabs.find((tab) => tab.id === wanted) ?? toolsTab;
  return (
    <>
      <div class="sheet-intro">
        {server.description && <p class="muted">{server.description}</p>}
        <Code text={server.mcpUrl} what="URL" />
        {/* The Changes tab asks the server itself, and would say the same again. */}
        {id !== changesTab.id && (
          <HealthNotice of={server} stderr={id === logsTab.id ? undefined : server.lastFailure?.stderr} />
        )}
      </div>
      <Tabs
        label="Sections"
        tabs={tabs.map((tab) => [tab.id, tab.title])}
        current={id}
        viewOf={(tab) => ({ tab, tool: undefined })}
      />
      <Content server={server} />
      {canEdit && <Actions server={server} canRefresh={canRefresh} />}
    </>
  );
}

function Actions({ server, canRefresh }: { server: Server; canRefresh: boolean }): VNode {
  const { isAdmin } = useWorkspace().me;
  const { edit } = useView();
  const isAsked = useIsAsked(server);
  const type = typeOf(server);
  const isEditable = isAdmin || type.update.access !== "admin";
  const upgradable = isAdmin && server.package;
  const closeForm = (): void => replaceView({ edit: undefined });
  return (
    <div class="sheet-foot">
      <RemoveButton
        showsText
        name={server.name}
        consequence={`Its URL, which ends in /${server.slug}, stops working, and its settings, secrets and working directories are erased.`}
        preview={() => send(removalRoutes.server, serverInput(server))}
        remove={() => removeServer(server)}
      />
      {!isEditable && server.isActive && <Button onClick={() => deactivateServer(server)}>Deactivate</Button>}
      {type.refresh === "job" && <Button onClick={() => restartServer(server)}>Restart</Button>}
      {upgradable && <Button onClick={() => navigate({ edit: "package" })}>Upgrade</Button>}
      {canRefresh && (
        <Button icon="refresh" isBusy={isAsked} onClick={() => isAsked || refreshOrReview(server)}>
          Refresh tools
        </Button>
      )}
      {isEditable && (
        <Button kind="primary" icon="edit" onClick={() => navigate({ edit: "server" })}>
          Edit
        </Button>
      )}
      {isEditable && edit && edit !== "package" && <ServerForm server={server} onClose={closeForm} />}
      {upgradable && edit === "package" && <UpgradeForm server={server} current={upgradable} onClose={closeForm} />}
    </div>
  );
}

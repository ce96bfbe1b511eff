import type { VNode } from "preact";
import { type Agent, agentRoutes } from "../../api/routes/agents.ts";
import { removalRoutes } from "../../api/routes/removals.ts";
import { OwnConnection } from "../connections/own-connection.tsx";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { PairList } from "../forms/pairs-field.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { indented } from "../ui/format.ts";
import { HealthNotice, HealthStatus } from "../ui/health.tsx";
import { Facts, Time } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { RemoveButton } from "../ui/removal.tsx";
import { Notice, WhenLoaded } from "../ui/states.tsx";
import { toastResult } from "../ui/toasts.ts";
import { AgentForm } from "./agent-form.tsx";

const close = (): void => navigate({ open: undefined, edit: undefined });

export function AgentPanel({ slug }: { slug: string }): VNode {
  const { folderKey, canEdit } = useFolder();
  const loaded = useRoute(agentRoutes.get, { folderKey, params: { slug } });
  const status = loaded.value && <HealthStatus of={loaded.value} />;
  return (
    <Modal shape="drawer" title={loaded.value?.name ?? slug} aside={status} onClose={close}>
      <WhenLoaded loaded={loaded}>
        {(agent) => (
          <>
            <Details agent={agent} />
            {canEdit && <Actions agent={agent} />}
          </>
        )}
      </WhenLoaded>
    </Modal>
  );
}

function Details({ agent }: { agent: Agent }): VNode {
  const facts = {
    "Card URL": agent.agentCardUrl && <code>{agent.agentCardUrl}</code>,
    Headers: agent.headers && agent.headers !== "{}" && <PairList json={agent.headers} />,
    Added: <Time at={agent.createdAt} />,
  };
  return (
    <div class="sheet-body">
      {agent.description && <p class="muted">{agent.description}</p>}
      <Code text={agent.a2aUrl} what="URL" />
      <HealthNotice of={agent} />
      {agent.isCardStale && (
        <Notice tone="warn">
          <strong>Calls still go to the agent at the earlier URL.</strong>
          <p>The card at the new one has not been fetched. Select Refresh card, or correct the URL.</p>
        </Notice>
      )}
      <Facts facts={facts} />
      <OwnConnection protocol="a2a" slug={agent.slug} />
      {agent.cachedAgentCard && (
        <>
          <h3>Agent card</h3>
          <Code text={indented(agent.cachedAgentCard)} what="card" />
        </>
      )}
    </div>
  );
}

function Actions({ agent }: { agent: Agent }): VNode {
  const { edit } = useView();
  const target = { folderKey: agent.folder.key, params: { slug: agent.slug } };
  const refresh = async (): Promise<void> =>
    toastResult("Refreshed the card of", await send(agentRoutes.refreshCard, target));
  return (
    <div class="sheet-foot">
      <RemoveButton
        showsText
        name={agent.name}
        consequence={`Its URL, which ends in /${agent.slug}, stops working, and its headers are erased.`}
        preview={() => send(removalRoutes.agent, target)}
        remove={() => send(agentRoutes.delete, target).then(close)}
      />
      {agent.agentCardUrl && (
        <Button icon="refresh" onClick={refresh}>
          Refresh card
        </Button>
      )}
      <Button kind="primary" icon="edit" onClick={() => navigate({ edit: "agent" })}>
        Edit
      </Button>
      {edit && <AgentForm agent={agent} onClose={() => replaceView({ edit: undefined })} />}
    </div>
  );
}

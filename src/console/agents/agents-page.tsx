import type { VNode } from "preact";
import { type Agent, agentRoutes } from "../../api/routes/agents.ts";
import { useRows } from "../data/use-load.ts";
import { linkTo, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { CopyButton } from "../ui/code.tsx";
import { HealthStatus, healthTitle } from "../ui/health.tsx";
import { NameAndSlug } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import type { Column } from "../ui/table.tsx";
import { AgentForm } from "./agent-form.tsx";
import { AgentPanel } from "./agent-panel.tsx";

const columns: Column<Agent>[] = [
  { title: "Name", cell: (agent) => <NameAndSlug {...agent} /> },
  { title: "Health", width: "11em", cell: (agent) => <HealthStatus of={agent} /> },
  {
    title: "Description",
    width: "50%",
    kind: "minor",
    cell: (agent) => <span class="muted">{agent.description}</span>,
  },
  {
    title: "Actions",
    width: "4.5em",
    kind: "actions",
    cell: ({ a2aUrl, name }) => <CopyButton text={a2aUrl} label={`Copy URL of ${name}`} />,
  },
];

export function AgentsPage(): VNode {
  const { folderKey, folderName, canEdit } = useFolder();
  const { open } = useView();
  return (
    <ListPage
      title="A2A Agents"
      within={folderName}
      noun="agent"
      icon="agent"
      about="The hub relays to a remote Agent2Agent agent from an authenticated URL, and adds its credentials on the way."
      loaded={useRows(agentRoutes.list, { folderKey })}
      columns={columns}
      keyOf={({ id }) => id}
      linkOf={({ slug }) => linkTo({ open: slug })}
      textOf={({ name, slug, description }) => [name, slug, description]}
      stateOf={(agent) => healthTitle(agent)}
      AddForm={canEdit ? AgentForm : undefined}
    >
      {open && <AgentPanel key={open} slug={open} />}
    </ListPage>
  );
}

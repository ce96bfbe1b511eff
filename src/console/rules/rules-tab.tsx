import type { VNode } from "preact";
import { ruleRoutes } from "../../api/routes/rules.ts";
import { describeRate, describeSubjects, type Rule } from "../../api/rule.ts";
import type { Server } from "../../api/server.ts";
import { send } from "../data/api.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { serverInput } from "../servers/actions.ts";
import { Button } from "../ui/button.tsx";
import { capitalized } from "../ui/format.ts";
import { RemoveButton } from "../ui/removal.tsx";
import { Empty, WhenLoaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Guardrails } from "./guardrails.tsx";
import { RuleForm } from "./rule-form.tsx";

export function RulesTab({ server }: { server: Server }): VNode {
  const { rule: isAdding } = useView();
  const loaded = useRoute(ruleRoutes.list, serverInput(server));
  const addButton = (
    <Button icon="add" onClick={() => navigate({ rule: "new" })}>
      Add rule
    </Button>
  );
  const list = (rules: Rule[]): VNode =>
    rules.length === 0 ? (
      <Empty icon="shield" title="No rules" hint="A rule denies calls, limits their rate, or holds each for approval.">
        {addButton}
      </Empty>
    ) : (
      <>
        <div class="toolbar">{addButton}</div>
        <Table label="rules" rows={rules} columns={columnsFor(server)} keyOf={({ id }) => id} />
      </>
    );
  return (
    <div class="listing stacked">
      <WhenLoaded loaded={loaded}>{list}</WhenLoaded>
      <Guardrails server={server} />
      {isAdding && <RuleForm server={server} onClose={() => replaceView({ rule: undefined })} />}
    </div>
  );
}

function columnsFor({ folderKey, slug }: Server): Column<Rule>[] {
  return [
    { title: "Tools", cell: ({ tool }) => <code>{tool}</code> },
    {
      title: "Rule",
      cell: (rule) => (
        <>
          {effectOf(rule)}
          <br />
          <small class="muted">{rule.id}</small>
        </>
      ),
    },
    { title: "For", kind: "titled", cell: (rule) => capitalized(describeSubjects(rule)) },
    {
      title: "Actions",
      width: "4.5em",
      kind: "actions",
      cell: (rule) => (
        <RemoveButton
          name={rule.id}
          consequence={`It stops covering ${rule.tool} for ${describeSubjects(rule)} at once.`}
          remove={() => send(ruleRoutes.delete, { folderKey, params: { slug, id: rule.id } })}
        />
      ),
    },
  ];
}

function effectOf({ action, rate }: Rule): string {
  return action === "limit" ? describeRate(rate) : action === "deny" ? "Denied" : "Needs approval";
}

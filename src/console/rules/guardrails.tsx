import type { VNode } from "preact";
import { type Guardrail, validators } from "../../api/guardrail.ts";
import { fromRecord } from "../../api/guardrail-record.ts";
import { guardrailRoutes } from "../../api/routes/guardrails.ts";
import type { Server } from "../../api/server.ts";
import { send } from "../data/api.ts";
import { useKept } from "../data/unsaved.ts";
import { useRoute } from "../data/use-load.ts";
import { navigate, replaceView, useView } from "../data/view.ts";
import { serverInput } from "../servers/actions.ts";
import { Button } from "../ui/button.tsx";
import { capitalized } from "../ui/format.ts";
import { RemoveButton } from "../ui/removal.tsx";
import { WhenLoaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { GuardrailForm, hubValidators, wordsOf } from "./guardrail-form.tsx";

type Row = Guardrail & { id: string };

export function Guardrails({ server }: { server: Server }): VNode {
  const { guardrail: open } = useView();
  const loaded = useRoute(guardrailRoutes.list, serverInput(server));
  const rows = (useKept(loaded.value) ?? []).map((record) => ({ ...(fromRecord(record) as Guardrail), id: record.id }));
  const unused = hubValidators.filter((name) => !rows.some(({ validator }) => validator === name));
  const edited = rows.find(({ validator }) => validator === open);
  const list = (): VNode => (
    <>
      {unused.length > 0 && (
        <div class="toolbar">
          <Button icon="add" onClick={() => navigate({ guardrail: "new" })}>
            Add guardrail
          </Button>
        </div>
      )}
      {rows.length > 0 ? (
        <Table label="guardrails" rows={rows} columns={columnsFor(server)} keyOf={({ id }) => id} />
      ) : (
        <p class="muted">A guardrail logs, blocks or redacts personal data and secrets in arguments and results.</p>
      )}
      {(edited || (open === "new" && unused.length > 0)) && (
        <GuardrailForm
          server={server}
          edited={edited}
          unused={unused}
          onClose={() => replaceView({ guardrail: undefined })}
        />
      )}
    </>
  );
  return (
    <>
      <h3>Guardrails</h3>
      <WhenLoaded loaded={loaded}>{list}</WhenLoaded>
    </>
  );
}

function columnsFor({ folderKey, slug }: Server): Column<Row>[] {
  return [
    { title: "Guardrail", width: "10.5em", cell: titleOf },
    { title: "Action", width: "7em", kind: "titled", cell: ({ action }) => capitalized(action) },
    {
      title: "Finds",
      kind: "titled",
      cell: ({ entities, url }) => url ?? entities?.map(wordsOf).join(", ") ?? "Keys and tokens",
    },
    {
      title: "Actions",
      width: "7em",
      kind: "actions",
      cell: (row) => (
        <>
          <Button
            kind="quiet"
            icon="edit"
            label={`Edit ${titleOf(row)}`}
            onClick={() => navigate({ guardrail: row.validator })}
          />
          <RemoveButton
            name={titleOf(row)}
            consequence="What it finds will pass unchecked from now on."
            remove={() => send(guardrailRoutes.delete, { folderKey, params: { slug, id: row.id } })}
          />
        </>
      ),
    },
  ];
}

function titleOf({ validator }: Row): string {
  return validators[validator].title;
}

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Agent } from "../../api/routes/agents.ts";
import { agentChange, agentRoutes, newAgent } from "../../api/routes/agents.ts";
import { ConnectionField } from "../connections/connection-field.tsx";
import { send } from "../data/api.ts";
import { useFolder } from "../data/workspace.ts";
import { draftOf, payloadOf, requireDocument } from "../forms/draft.ts";
import { confirmEdit, mergeEdits } from "../forms/edits.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { Advanced, SwitchField, TextField } from "../forms/inputs.tsx";
import { HeadersField, IdentityFields, RelayField } from "../forms/shared-fields.tsx";
import { toastResult } from "../ui/toasts.ts";

/** Adds an agent or, given one, edits it as it was when the form opened. */
export function AgentForm({ agent: latest, onClose }: { agent?: Agent; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  const [agent] = useState(latest);
  const form = useForm(agent ? agentDraft(agent) : { name: "", isActive: true });
  const hasSavedCard =
    agent && !agent.isCardStale && form.values.agentCardUrl === agent.agentCardUrl && !form.values.agentCardJson;

  const save = async (draft: Values): Promise<void> => {
    requireDocument(["agentCardUrl", "agentCardJson"], draft, agent && form.initial);
    if (!agent) await createAgent(folderKey, draft);
    else if (!(await updateAgent(agent, draft))) return;
    onClose();
  };
  return (
    <FormModal
      title={agent ? `Edit ${agent.name}` : "Add agent"}
      verb={agent ? "Save" : "Add"}
      form={form}
      onSubmit={save}
      onClose={onClose}
    >
      <IdentityFields route="a2a/remote" fixedUrl={agent?.a2aUrl} />
      <TextField
        name="agentCardUrl"
        label="Card URL"
        kind="code"
        hint="Where the agent's card is, or the agent's own URL."
      />
      <HeadersField />
      <ConnectionField protocol="a2a" urlField="agentCardUrl" savedAgent={hasSavedCard ? agent.slug : undefined} />
      <Advanced>
        <TextField name="agentCardJson" label="Card" kind="code" rows={3} hint="The card as JSON, in place of a URL." />
        <RelayField />
        <SwitchField name="isActive" label="Active" hint="An inactive agent cannot be called." />
      </Advanced>
    </FormModal>
  );
}

function agentDraft(agent: Agent): Values {
  return draftOf({ ...agent });
}

async function createAgent(folderKey: string, draft: Values): Promise<void> {
  const name = String(draft.name);
  const body = { ...payloadOf(draft, newAgent.entries), name, slug: name };
  toastResult("Added", await send(agentRoutes.create, { folderKey, body }));
}

/** `opened` is the version that the edits began from. Returns false if the user cancelled. */
async function updateAgent(opened: Agent, edited: Values): Promise<boolean> {
  const target = { folderKey: opened.folder.key, params: { slug: opened.slug } };
  const agent = await send(agentRoutes.get, target);
  const draft = agent.etag === opened.etag ? edited : await mergeEdits(agentDraft(opened), edited, agentDraft(agent));
  if (!draft) return false;
  const body = payloadOf(draft, agentChange.entries);
  if (!(await confirmEdit(payloadOf(agentDraft(agent), agentChange.entries), body))) return false;
  // Calls go where the card says, so a new URL is saved only with its card.
  const query = { fetchCard: body.agentCardUrl === agent.agentCardUrl ? undefined : "true" } as const;
  toastResult("Saved", await send(agentRoutes.update, { ...target, ifMatch: agent.etag, query, body }));
  return true;
}

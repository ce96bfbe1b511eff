import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Agent } from "../../api/routes/agents.ts";
import { ConnectionField } from "../connections/connection-field.tsx";
import { useFolder } from "../data/workspace.ts";
import { requireDocument } from "../forms/draft.ts";
import { useForm, type Values } from "../forms/form.ts";
import { FormModal } from "../forms/form-modal.tsx";
import { HeadersField, RelayField } from "../forms/http-fields.tsx";
import { IdentityFields } from "../forms/identity-fields.tsx";
import { Advanced, SwitchField, TextField } from "../forms/inputs.tsx";
import { agentDraft, createAgent, updateAgent } from "./save.ts";

/** Adds an agent or, given one, edits it as it was when the form opened. */
export function AgentForm({ agent: latest, onClose }: { agent?: Agent; onClose(): void }): VNode {
  const { folderKey } = useFolder();
  const [agent] = useState(latest);
  const form = useForm(agent ? agentDraft(agent) : { name: "", isActive: true });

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
      <ConnectionField protocol="a2a" urlField="agentCardUrl" />
      <Advanced>
        <TextField name="agentCardJson" label="Card" kind="code" rows={3} hint="The card as JSON, in place of a URL." />
        <RelayField />
        <SwitchField name="isActive" label="Active" hint="An inactive agent cannot be called." />
      </Advanced>
    </FormModal>
  );
}

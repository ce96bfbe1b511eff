import { type Agent, agentChange, agentRoutes, newAgent } from "../../api/routes/agents.ts";
import { send } from "../data/api.ts";
import { draftOf, payloadOf } from "../forms/draft.ts";
import { confirmEdit, mergeEdits } from "../forms/edits.ts";
import type { Values } from "../forms/form.ts";
import { announce } from "../ui/toasts.tsx";

export function agentDraft(agent: Agent): Values {
  return draftOf({ ...agent });
}

export async function createAgent(folderKey: string, draft: Values): Promise<void> {
  const name = String(draft.name);
  const body = { ...payloadOf(draft, newAgent.entries), name, slug: name };
  announce("Added", await send(agentRoutes.create, { folderKey, body }));
}

/** `opened` is the version that the edits began from. Returns false if the user thought better of it. */
export async function updateAgent(opened: Agent, edited: Values): Promise<boolean> {
  const target = { folderKey: opened.folder.key, params: { slug: opened.slug } };
  const agent = await send(agentRoutes.get, target);
  const draft = agent.etag === opened.etag ? edited : await mergeEdits(agentDraft(opened), edited, agentDraft(agent));
  if (!draft) return false;
  const body = payloadOf(draft, agentChange.entries);
  if (!(await confirmEdit(payloadOf(agentDraft(agent), agentChange.entries), body))) return false;
  announce("Saved", await send(agentRoutes.update, { ...target, ifMatch: agent.etag, body }));
  return true;
}

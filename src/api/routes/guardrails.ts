import { type GuardrailRecord, newGuardrailRecord } from "../guardrail-record.ts";
import { agentHub, defineRoutes, replyOf } from "../route.ts";

const guardrails = `${agentHub}/api/servers/{slug}/guardrails` as const;
const access = "editor";

export const guardrailRoutes = defineRoutes({
  list: { method: "GET", path: guardrails, evidence: "inferred", access, reply: replyOf<GuardrailRecord[]>() },
  create: {
    method: "POST",
    path: guardrails,
    evidence: "inferred",
    access,
    status: 201,
    body: newGuardrailRecord,
    reply: replyOf<GuardrailRecord>(),
  },
  /** The new one has a new id, as on a tenant, where a change is a `create` and then a `delete`. */
  replace: {
    method: "PUT",
    path: `${guardrails}/{id}`,
    evidence: "hub",
    access,
    body: newGuardrailRecord,
    reply: replyOf<GuardrailRecord>(),
  },
  delete: { method: "DELETE", path: `${guardrails}/{id}`, evidence: "inferred", access },
  models: {
    method: "GET",
    path: `${agentHub}/api/guardrails/models`,
    evidence: "inferred",
    access: "signed-in",
    reply: replyOf<{ name: string; displayName?: string }[]>(),
  },
});

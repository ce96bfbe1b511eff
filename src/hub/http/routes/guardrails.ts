import { type Guardrail, guardrail } from "../../../api/guardrail.ts";
import { fromRecord, type GuardrailRecord, toRecord } from "../../../api/guardrail-record.ts";
import type { guardrailRoutes } from "../../../api/routes/guardrails.ts";
import { validate } from "../../../api/schema.ts";
import { maskSecrets } from "../../../api/secrets.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import type { StoredGuardrail } from "../../registry/guardrails.ts";
import { findServer } from "../../registry/servers.ts";
import { deleteGuardrail, saveGuardrail } from "../../servers/guardrails.ts";
import type { Handlers } from "./handler.ts";

export const guardrails: Handlers<typeof guardrailRoutes> = {
  list: async ({ store, folder, params }) =>
    (await findServer(store, folder().id, params.slug)).guardrails?.map(shown) ?? [],

  async create({ store, caller, folder, params, body }) {
    const server = await findServer(store, folder().id, params.slug);
    return shown(await saveGuardrail(store, caller, server, settingsIn(body)));
  },

  async replace({ store, caller, folder, params, body }) {
    const server = await findServer(store, folder().id, params.slug);
    return shown(await saveGuardrail(store, caller, server, settingsIn(body), params.id));
  },

  delete: async ({ store, caller, folder, params }) =>
    deleteGuardrail(store, caller, await findServer(store, folder().id, params.slug), params.id),

  models: async () => [],
};

function settingsIn(record: Omit<GuardrailRecord, "id">): Guardrail {
  if (!record.isEnabled) throw invalidField("isEnabled", "must be true on a hub.", "Delete the guardrail instead.");
  const settings = fromRecord(record);
  if (settings) return validate(guardrail, settings);
  throw invalidField(
    "configuration",
    "must have a validatorType of pii_detection, secrets or webhook, in the scope Server.",
  );
}

function shown({ id, createdAt, settings }: StoredGuardrail): GuardrailRecord {
  const [masked = settings] = maskSecrets({ guardrails: [settings] }).guardrails;
  return { id, ...toRecord(masked), createdAt };
}

import { checkedGuardrail, type Guardrail, guardrail, guardrailForHub, validators } from "../../api/guardrail.ts";
import { fromRecord, type GuardrailRecord, toRecord } from "../../api/guardrail-record.ts";
import { guardrailRoutes } from "../../api/routes/guardrails.ts";
import { validate } from "../../api/schema.ts";
import { maskSecrets } from "../../api/secrets.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { type Client, requireHub } from "../client.ts";
import type { InFolder } from "./read.ts";
import { mapReply, prepareWrite, type Write } from "./write.ts";

interface GuardedServer extends InFolder {
  slug: string;
}

export interface FoundGuardrail {
  record: GuardrailRecord;
  /** Undefined for a kind that only UiPath's console manages. */
  settings?: Guardrail;
}

const tenantEntities: Record<string, string[]> = {
  "pii-detection": ["Email", "Address"],
  "harmful-content": ["Hate", "Violence"],
};
const tenantThresholds: Record<string, number> = { Address: 0.5, Hate: 4, "prompt-injection": 0.5 };

/** Oldest first. On a tenant, an update that was cut short leaves two of one validator. */
export async function listGuardrails({ client, folderKey, slug }: GuardedServer): Promise<FoundGuardrail[]> {
  const records = await client.send(guardrailRoutes.list, { folderKey, params: { slug } });
  return records
    .toSorted((a, b) => (a.createdAt ?? "").localeCompare(b.createdAt ?? ""))
    .map((record) => ({ record, settings: fromRecord(record) }));
}

/** The newest of a validator, and any older ones. */
export async function findGuardrail(
  server: GuardedServer,
  validator: string,
): Promise<{ current: Required<FoundGuardrail>; older: FoundGuardrail[] }> {
  const older = (await listGuardrails(server)).filter(({ settings }) => settings?.validator === validator);
  const { record, settings } = older.pop() ?? {};
  if (record && settings) return { current: { record, settings }, older };
  throw new Failure("not_found", `'${server.slug}' has no ${validator} guardrail.`, {
    instructions: `See 'uip agenthub mcp-guardrails list --mcp ${server.slug}', or add it with 'create'.`,
  });
}

/** Checks settings for this hub or tenant, and adds its defaults. */
export function completeGuardrail(client: Client, given: object): Guardrail {
  const settings = validate(guardrail, given);
  if (client.target === "hub") return guardrailForHub(settings);
  const { validator, action, reason, severity, threshold } = settings;
  const { only, hasLevels, settings: known } = validators[validator];
  if (only === "hub") requireHub(client, `The validator ${validator}`);
  if (action === "redact") requireHub(client, "The action redact");
  if (action === "block" && !reason && validator !== "prompt-injection") {
    throw invalidField("reason", "is required for the action block.");
  }
  const usual = (name: string): number => tenantThresholds[name] ?? (hasLevels ? 2 : 0.7);
  const checked = checkedGuardrail({ ...settings, entities: settings.entities ?? tenantEntities[validator] });
  const thresholds = checked.entities?.map((name) => [name, checked.entityThresholds?.[name] ?? usual(name)]);
  return {
    ...checked,
    severity: severity ?? (action === "log" ? "info" : undefined),
    entityThresholds: thresholds && Object.fromEntries(thresholds),
    threshold: threshold ?? (known.includes("threshold") ? usual(validator) : undefined),
  };
}

/** A hub replaces the `old` one at once. On a tenant it stays, and is for the caller to delete. */
export function prepareGuardrail(
  server: GuardedServer,
  settings: Guardrail,
  old?: GuardrailRecord,
): Write<FoundGuardrail> {
  const { client, folderKey, slug } = server;
  const body = toRecord(settings, old);
  const shown = toRecord(maskSecrets({ guardrails: [settings] }).guardrails[0] ?? settings, old);
  const write =
    old && client.target === "hub"
      ? prepareWrite(client, guardrailRoutes.replace, { folderKey, params: { slug, id: old.id }, body }, shown)
      : prepareWrite(client, guardrailRoutes.create, { folderKey, params: { slug }, body }, shown);
  // A tenant may answer a write with nothing.
  return mapReply(write, async (record) =>
    record?.configuration
      ? { record, settings: fromRecord(record) }
      : (await findGuardrail(server, settings.validator)).current,
  );
}

export function prepareRemoval({ client, folderKey, slug }: GuardedServer, { record }: FoundGuardrail): Write {
  return prepareWrite(client, guardrailRoutes.delete, { folderKey, params: { slug, id: record.id } });
}

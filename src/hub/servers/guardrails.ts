import { type Guardrail, guardrailForHub } from "../../api/guardrail.ts";
import { restoreSecrets } from "../../api/secrets.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import { approveUrls } from "../outbound/destination.ts";
import { readGuardrails, type StoredGuardrail, writeGuardrails } from "../registry/guardrails.ts";
import type { StoredServer } from "../registry/servers.ts";
import { type AuditEvent, changedFields } from "../store/audit.ts";
import type { Store } from "../store/store.ts";
import { now } from "../store/tables.ts";

/** Guardrails as they are stored. One that has not changed keeps its id, and an unchanged URL keeps its trust. */
export async function resolveGuardrails(
  store: Store,
  caller: Caller,
  given: Guardrail[],
  stored: StoredGuardrail[] = [],
): Promise<StoredGuardrail[]> {
  const { guardrails } = restoreSecrets({ guardrails: given }, { guardrails: stored.map(({ settings }) => settings) });
  const resolved: StoredGuardrail[] = [];
  for (const settings of guardrails.map(guardrailForHub)) {
    const isSame = (other: StoredGuardrail): boolean => other.settings.validator === settings.validator;
    if (resolved.some(isSame)) throw invalidField("guardrails", `has ${settings.validator} twice.`);
    const old = stored.find(isSame);
    const before = old && { trustedHosts: old.trustedHosts, urls: urlsOf(old.settings) };
    const mayBePrivate = !!settings.url && caller.may("trustPrivateAddresses");
    const trustedHosts = await approveUrls(store, mayBePrivate, "url", { urls: urlsOf(settings) }, before);
    const isUnchanged = old && Bun.deepEquals(old.settings, settings);
    resolved.push(isUnchanged ? old : { id: crypto.randomUUID(), createdAt: now(), settings, trustedHosts });
  }
  return resolved;
}

/** Adds a guardrail or, with the id in `replaces`, replaces that one. */
export async function saveGuardrail(
  store: Store,
  caller: Caller,
  server: StoredServer,
  given: Guardrail,
  replaces?: string,
): Promise<StoredGuardrail> {
  const [saved] = (await resolveGuardrails(store, caller, [given], server.guardrails)) as [StoredGuardrail];
  const { validator, action } = saved.settings;
  await store.change(caller, eventOf(replaces ? "update" : "create", server), async (change) => {
    const all = await readGuardrails(store, server.id, change.db);
    const old = replaces === undefined ? undefined : withId(all, replaces, server);
    if (all.some((other) => other !== old && other.settings.validator === validator)) {
      throw new Failure("conflict", `'${server.slug}' already has a ${validator} guardrail.`, {
        instructions: "Change it with 'uip agenthub mcp-guardrails update'.",
      });
    }
    change.describe({
      detail: `${validator}: ${action}`,
      fields: changedFields(old && { settings: old.settings }, { settings: saved.settings }),
    });
    await writeGuardrails(change, server.id, old ? all.with(all.indexOf(old), saved) : [...all, saved]);
  });
  return saved;
}

export function deleteGuardrail(store: Store, caller: Caller, server: StoredServer, id: string): Promise<void> {
  return store.change(caller, eventOf("delete", server), async (change) => {
    const all = await readGuardrails(store, server.id, change.db);
    const old = withId(all, id, server);
    change.describe({ detail: old.settings.validator });
    await writeGuardrails(change, server.id, all.toSpliced(all.indexOf(old), 1));
  });
}

function withId(all: StoredGuardrail[], id: string, { slug }: StoredServer): StoredGuardrail {
  const found = all.find((one) => one.id === id.toLowerCase());
  if (found) return found;
  throw new Failure("not_found", `'${slug}' has no such guardrail. Someone may have changed it in the meantime.`, {
    instructions: `See 'uip agenthub mcp-guardrails list --mcp ${slug}'.`,
  });
}

function urlsOf({ url }: Guardrail): string[] {
  return url ? [url] : [];
}

function eventOf(verb: string, { slug, folderKey }: StoredServer): AuditEvent {
  return { action: `guardrail.${verb}`, target: slug, folderKey };
}

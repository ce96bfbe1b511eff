import { referencedAssets } from "../../api/asset-references.ts";
import type { Action } from "../../diagnostics/failure.ts";
import { assetValues } from "../folders/assets.ts";
import type { Program } from "../folders/programs.ts";
import { batches, type Store, system } from "../store/store.ts";
import { now } from "../store/tables.ts";
import type { StoredAgent } from "./agents.ts";
import type { StoredServer } from "./servers.ts";

export type Monitored = StoredServer | StoredAgent;

/** The settings and the sign-in that a check used. Its result counts only for those. */
export interface Basis {
  fingerprint: string;
  /** The sign-in of the connection that was used. */
  grantId?: string;
  /** Set if that was a user's own connection. Such a check has a record of its own. */
  userId?: string;
}

/** Why a server or an agent did not answer. It is free of secrets. */
export interface Fault {
  state: "failing" | "needs-sign-in";
  /** Safe to show to any user. */
  summary: string;
  message: string;
  stderr?: string;
  instructions?: string;
  action?: Action;
}

/** The last check of a server or an agent. */
export interface HealthRecord extends Basis {
  at: string;
  /** When it began to succeed, or to fail. */
  since: string;
  fault?: Fault;
  /** The tools that pinning hides. `pins` is the fingerprint of the stored tools that they differ from. */
  hidden?: { names: string[]; since: string; pins: string };
}

export function isServer(target: Monitored): target is StoredServer {
  return "type" in target;
}

export function recordIdOf({ id }: { id: string }, { userId }: Pick<Basis, "userId">): string {
  return userId ? `${id} ${userId}` : id;
}

/** Changes with whatever decides if a target can be reached: its settings, their assets, and a coded server's process. */
export async function settingsFingerprint(
  store: Store,
  { folderKey, connectionId, settings }: Monitored,
): Promise<string> {
  const used = await settingsInUse(store, settings);
  const assets = await assetValues(store, folderKey, referencedAssets(used));
  const values = assets.map(({ name, value }) => `${name}=${value}`).sort();
  // An update may write the same settings in another order, or spell out an empty one.
  const fields = Object.entries(used)
    .filter(([, value]) => !isEmpty(value))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return Bun.CryptoHasher.hash("sha256", JSON.stringify([fields, values, connectionId]), "base64");
}

/** The settings themselves or, for a coded server, the program of its process. */
export async function settingsInUse<Settings extends object>(
  store: Store,
  settings: Settings,
): Promise<Settings | Program> {
  if (!("processKey" in settings)) return settings;
  const { processByKey, programOf } = await import("./processes.ts");
  const process = await processByKey(store.db, String(settings.processKey));
  return process ? programOf(store, process) : settings;
}

function isEmpty(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

export function sameBasis(a: Basis, b: Basis): boolean {
  return a.fingerprint === b.fingerprint && a.grantId === b.grantId && a.userId === b.userId;
}

/** The record, unless it is from other settings. A record migrated from format 1 has the etag as its fingerprint. */
export function ifCurrent(record: HealthRecord | undefined, target: Monitored, basis: Basis): HealthRecord | undefined {
  return record && (sameBasis(record, basis) || record.fingerprint === target.etag) ? record : undefined;
}

export async function readRecords(store: Store, ids: string[], db = store.db): Promise<Map<string, HealthRecord>> {
  const records = new Map<string, HealthRecord>();
  for (const batch of batches(ids)) {
    const rows = await db.selectFrom("health").select(["id", "sealed"]).where("id", "in", batch).execute();
    await Promise.all(rows.map(async (row) => records.set(row.id, await store.unseal("health", row))));
  }
  return records;
}

/** The record after a check, or undefined if the check adds nothing to it. */
export function afterCheck(
  record: HealthRecord | undefined,
  basis: Basis,
  { at, fault }: { at: string; fault?: Fault },
): HealthRecord | undefined {
  // Another replica may have stored a later check.
  if (record && (record.at > at || (!record.fault && !fault))) return undefined;
  const since = record && record.fault?.state === fault?.state ? record.since : at;
  return { ...basis, at, since, fault, hidden: record?.hidden };
}

/**
 * Stores what `change` makes of the current record, and returns the record from before. Health is not configuration, so
 * this leaves the revision alone.
 */
export function changeRecord(
  store: Store,
  target: Monitored,
  basis: Basis,
  change: (record?: HealthRecord) => HealthRecord | undefined,
): Promise<HealthRecord | undefined> {
  const id = recordIdOf(target, basis);
  return store.write(system, async ({ db, seal }) => {
    const before = ifCurrent((await readRecords(store, [id], db)).get(id), target, basis);
    const after = change(before);
    const table = isServer(target) ? "servers" : "agents";
    if (!after || !(await db.selectFrom(table).select("id").where("id", "=", target.id).executeTakeFirst()))
      return before;
    const sealed = await seal("health", id, after);
    await db
      .insertInto("health")
      .values({ id, target_id: target.id, user_id: basis.userId ?? null, sealed })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ sealed }))
      .execute();
    return before;
  });
}

/** Stores the result of a check that did not go through the gateway, and used no connection. */
export async function recordCheck(store: Store, server: StoredServer, fault?: Fault): Promise<void> {
  const basis = { fingerprint: await settingsFingerprint(store, server) };
  await changeRecord(store, server, basis, (record) => afterCheck(record, basis, { at: now(), fault }));
}

import type { Health } from "../../../api/health.ts";
import { remedy } from "../../../api/remedies.ts";
import type { Server } from "../../../api/server.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import type { FailureDetails } from "../../../diagnostics/failure.ts";
import type { Caller } from "../../access/caller.ts";
import { isRenewable, readConnection, type StoredConnection, signInRequired } from "../../connections/records.ts";
import type { Hub } from "../../hub.ts";
import {
  type Basis,
  type HealthRecord,
  ifCurrent,
  isServer,
  type Monitored,
  readRecords,
  recordIdOf,
  settingsFingerprint,
} from "../../registry/health.ts";
import { storedToolsFingerprint } from "../../registry/tools.ts";
import type { Store } from "../../store/store.ts";

type Diagnosis = Health & Pick<Server, "lastFailure">;

export type HealthReporter = (target: Monitored) => Promise<Diagnosis & Pick<Server, "status">>;

const namedTools = 10;

/** Reads the records of many targets at once, and gives the function that reports on one of them to this caller. */
export async function healthReporter(hub: Hub, caller: Caller, targets: Monitored[]): Promise<HealthReporter> {
  const { store } = hub;
  const hosted = targets.filter(isServer).filter(({ type }) => type === "selfhosted");
  // Loaded only then, since tunnels would show in the start-up of every `list`.
  const missing =
    hosted.length > 0 ? await (await import("../../tunnels/hosts.ts")).missingHosts(hub, hosted) : undefined;
  const own = await ownConnections(store, caller.userId);
  const idOf = (target: Monitored): string => recordIdOf(target, own.has(target.id) ? caller : {});
  const records = await readRecords(store, targets.map(idOf));
  return async (target) => {
    if (!target.isActive)
      return { health: "inactive", healthCause: "It was deactivated.", healthSince: target.updatedAt, status: 0 };
    const record = ifCurrent(records.get(idOf(target)), target, await basisOf(store, target, caller.userId));
    // A hub or replica that was killed has not recorded the loss of its hosts.
    const loss = record && !record.fault && missing?.get(target.id);
    if (loss) return { health: "failing", healthCause: loss.message, ...advice(loss.details), status: 0 };
    const seesDetails = caller.may("seeDetails", target.folderKey);
    const diagnosis =
      missingSignIn(await connectionFor(store, target, caller.userId)) ??
      faultIn(record, seesDetails) ??
      (await hiddenTools(store, target, record, seesDetails)) ??
      withoutFault(target, record);
    return { status: record && !record.fault ? 1 : 0, ...diagnosis };
  };
}

/** The settings and the sign-in that this user's calls use now. */
export function basisOf(store: Store, target: Monitored, userId: string): Promise<Basis> {
  return store.cached(`basis ${target.etag} ${userId}`, async () => ({
    fingerprint: await store.cached(`fingerprint ${target.etag}`, () => settingsFingerprint(store, target)),
    grantId: (await connectionFor(store, target, userId))?.grant?.id,
    userId: (await ownConnections(store, userId)).has(target.id) ? userId : undefined,
  }));
}

/** The ids of a user's own connections, by the id of the server or agent. */
function ownConnections(store: Store, userId: string): Promise<Map<string, string>> {
  return store.cached(`own connections ${userId}`, async () => {
    const rows = await store.db.selectFrom("user_connections").selectAll().where("user_id", "=", userId).execute();
    return new Map(rows.map((row) => [row.target_id, row.connection_id]));
  });
}

async function connectionFor(store: Store, target: Monitored, userId: string): Promise<StoredConnection | undefined> {
  const id = (await ownConnections(store, userId)).get(target.id) ?? target.connectionId;
  return id ? store.cached(`connection state ${id}`, () => readConnection(store, id)) : undefined;
}

/** The connection itself shows that a sign-in is missing, so this needs no recorded check. */
function missingSignIn(connection: StoredConnection | undefined): Health | undefined {
  if (!connection) return undefined;
  const { grant, problem } = connection;
  const expiresAt = grant?.tokens.expiresAt ?? Infinity;
  if (grant && (isRenewable(connection) || expiresAt > Date.now())) return undefined;
  const { message, details } = signInRequired(connection, grant ? "Its token ran out." : problem);
  return {
    health: "needs-sign-in",
    healthCause: message,
    healthSince: grant ? new Date(expiresAt).toISOString() : connection.updatedAt,
    ...advice(details),
  };
}

function faultIn(record: HealthRecord | undefined, seesDetails: boolean): Diagnosis | undefined {
  if (!record?.fault) return undefined;
  const { state, summary, message, stderr } = record.fault;
  const health = { health: state, healthCause: summary, healthSince: record.since };
  if (!seesDetails)
    return summary === message && state === "needs-sign-in" ? { ...health, ...advice(record.fault) } : health;
  return { ...health, healthCause: message, ...advice(record.fault), lastFailure: { at: record.at, message, stderr } };
}

async function hiddenTools(
  store: Store,
  target: Monitored,
  record: HealthRecord | undefined,
  seesDetails: boolean,
): Promise<Health | undefined> {
  if (!record?.hidden || !isServer(target) || !target.pinTools) return undefined;
  const { names, since, pins } = record.hidden;
  if (pins !== (await storedToolsFingerprint(store, target))) return undefined;
  const more = names.length > namedTools ? ` and ${names.length - namedTools} more` : "";
  // A name is the server's own text, which nobody has reviewed.
  const named = seesDetails ? `: ${names.slice(0, namedTools).join(", ")}${more}` : "";
  return {
    health: "changed",
    healthCause: `Pinning hides the tools that are new or have changed${named}.`,
    healthSince: since,
    ...advice(remedy({ kind: "review-tools", slug: target.slug, folderKey: target.folderKey })),
  };
}

function withoutFault(target: Monitored, record?: HealthRecord): Health {
  if (isServer(target) && serverTypes[target.type].isBuiltIn) return { health: "ready", healthSince: target.createdAt };
  if (record) return { health: "ready", healthSince: record.since };
  return { health: "unchecked", healthCause: "It has not been called with its present settings." };
}

function advice({ instructions, action }: FailureDetails): Pick<Health, "healthAdvice" | "healthAction"> {
  return { healthAdvice: instructions, healthAction: action };
}

import type { Approval } from "../../../api/routes/rules.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import type { Caller } from "../../access/caller.ts";
import { type Db, type Store, system } from "../../store/store.ts";
import { now, type Tables } from "../../store/tables.ts";
import type { Binding } from "../binding.ts";

/** How long a request lasts. The answer must come, and the caller take it, within this time. */
const keptMs = 86_400_000;
export const maxWaitingPerUser = 20;
const maxListed = 200;

export interface HeldCall {
  binding: Binding;
  fingerprint: string;
  tool: string;
  /** As JSON. */
  arguments: string;
  rule: string;
}

/** The `sealed` column. */
interface Details {
  arguments: string;
  answeredBy?: string;
  reason?: string;
}

/** Where a request for approval stands. It has the details only once it is answered. */
export type Standing = Pick<Tables["approvals"], "id" | "state"> & Partial<Details>;

/**
 * Takes the answer to a call, which no other call can then have, or else sees that the call is waiting for one.
 * Undefined if its caller has too many waiting already.
 */
export async function takeOrRequest(store: Store, call: HeldCall): Promise<Standing | undefined> {
  const { db } = store;
  const row = await db
    .selectFrom("approvals")
    .select(["id", "state"])
    .where("fingerprint", "=", call.fingerprint)
    .where("expires_at", ">", now())
    .executeTakeFirst();
  if (!row) return request(store, call);
  if (row.state === "pending") return row;
  const taken = await db.deleteFrom("approvals").where("id", "=", row.id).returningAll().executeTakeFirst();
  if (!taken) return request(store, call);
  return { ...row, ...(await store.unseal<Details>("approvals", taken)) };
}

function request(store: Store, call: HeldCall): Promise<Standing | undefined> {
  const { fingerprint, tool, rule, binding } = call;
  return store.write(system, async ({ db, seal }) => {
    await db.deleteFrom("approvals").where("expires_at", "<=", now()).execute();
    const own = await db
      .selectFrom("approvals")
      .select(["id", "fingerprint", "state"])
      .where("user_id", "=", binding.caller.userId)
      .execute();
    // An equal call may have come at the same moment.
    const twin = own.find((other) => other.fingerprint === fingerprint);
    if (twin) return { id: twin.id, state: "pending" };
    if (own.filter(({ state }) => state === "pending").length >= maxWaitingPerUser) return undefined;
    const id = crypto.randomUUID().replaceAll("-", "").slice(0, 12);
    const sealed = await seal("approvals", id, { arguments: call.arguments } satisfies Details);
    const parties = { server_id: binding.server.id, user_id: binding.caller.userId };
    const times = { created_at: now(), expires_at: now(keptMs) };
    await db
      .insertInto("approvals")
      .values({ id, fingerprint, ...parties, tool, rule, state: "pending", ...times, sealed })
      .execute();
    return { id, state: "pending" };
  });
}

/** Those that the caller made or may answer. */
export async function listApprovals(store: Store, caller: Caller, folderKeys: string[]): Promise<Approval[]> {
  const isAlone = await hasOneUser(store.db);
  const visible = (await readWaiting(store.db)).filter(
    ({ userId, folderKey }) =>
      folderKeys.includes(folderKey) && (userId === caller.userId || caller.may("approve", folderKey)),
  );
  const approvals: Approval[] = [];
  for (const waiting of visible.slice(0, maxListed)) {
    const details = await readDetails(store, store.db, waiting.id);
    if (details) approvals.push(toApproval(waiting, details, mayAnswer(caller, waiting, isAlone)));
  }
  return approvals;
}

export async function countAnswerable({ db }: Store, caller: Caller): Promise<number> {
  const isAlone = await hasOneUser(db);
  return (await readWaiting(db)).filter((waiting) => mayAnswer(caller, waiting, isAlone)).length;
}

/** It raises the revision, which is how a call that waits on any replica learns of it. */
export function answerApproval(
  store: Store,
  caller: Caller,
  id: string,
  { answer, reason }: { answer: "approved" | "denied"; reason?: string },
): Promise<Approval> {
  const action = answer === "approved" ? "approval.approve" : "approval.deny";
  return store.change(caller, { action, target: id }, async ({ db, seal, describe }) => {
    const [waiting] = await readWaiting(db, id);
    const details = waiting && (await readDetails(store, db, id));
    if (!waiting || !details) throw noSuchApproval(id);
    if (!mayAnswer(caller, waiting, await hasOneUser(db))) {
      throw new Failure("permission_denied", "You cannot answer your own call.", {
        instructions: "Ask another editor of its folder, or an admin.",
      });
    }
    const { server, tool, user, rule, folderKey } = waiting;
    describe({ folderKey, target: `${server}/${tool}`, detail: `call ${id} by ${user}, held by ${rule}` });
    const sealed = await seal("approvals", id, { ...details, answeredBy: caller.userName, reason } satisfies Details);
    await db.updateTable("approvals").set({ state: answer, sealed }).where("id", "=", id).execute();
    return toApproval(waiting, details, false);
  });
}

export async function folderOfApproval(db: Db, id: string): Promise<string> {
  const [waiting] = await readWaiting(db, id);
  if (!waiting) throw noSuchApproval(id);
  return waiting.folderKey;
}

type Waiting = Omit<Approval, "arguments" | "canAnswer"> & { userId: string };

function readWaiting(db: Db, id?: string): Promise<Waiting[]> {
  const all = db
    .selectFrom("approvals")
    .innerJoin("servers", "servers.id", "server_id")
    .innerJoin("users", "users.id", "user_id")
    .select(["approvals.id", "users.name as user", "user_id as userId", "folder_key as folderKey", "slug as server"])
    .select(["tool", "rule", "approvals.created_at as requestedAt", "expires_at as expiresAt"])
    .where("state", "=", "pending")
    .where("expires_at", ">", now())
    .orderBy("approvals.created_at");
  return (id === undefined ? all : all.where("approvals.id", "=", id)).execute();
}

async function readDetails(store: Store, db: Db, id: string): Promise<Details | undefined> {
  const row = await db.selectFrom("approvals").select(["id", "sealed"]).where("id", "=", id).executeTakeFirst();
  return row && store.unseal<Details>("approvals", row);
}

async function hasOneUser(db: Db): Promise<boolean> {
  return (await db.selectFrom("users").select("id").limit(2).execute()).length === 1;
}

function mayAnswer(caller: Caller, { userId, folderKey }: Waiting, isAlone: boolean): boolean {
  return caller.may("approve", folderKey) && (isAlone || userId !== caller.userId);
}

function toApproval({ userId: _userId, ...waiting }: Waiting, details: Details, canAnswer: boolean): Approval {
  return { ...waiting, arguments: details.arguments, canAnswer };
}

function noSuchApproval(id: string): Failure {
  return new Failure("not_found", `No call '${id}' is waiting. It may have been answered, or have expired.`, {
    instructions: "See 'uip hub approvals list'.",
  });
}

import type { Guardrail } from "../../api/guardrail.ts";
import type { Store, Transaction } from "../store/store.ts";
import { changedNow } from "./registrations.ts";

/** A server's guardrails are encrypted together, since a checker's URL may hold a key. */
export interface StoredGuardrail {
  id: string;
  createdAt: string;
  settings: Guardrail;
  /** The checker's host, if it may be private. */
  trustedHosts: string[];
}

export async function readGuardrails(store: Store, serverId: string, db = store.db): Promise<StoredGuardrail[]> {
  const row = await db.selectFrom("guardrails").selectAll().where("id", "=", serverId).executeTakeFirst();
  return row ? store.unseal("guardrails", row) : [];
}

export async function writeGuardrails({ db, seal }: Transaction, id: string, all: StoredGuardrail[]): Promise<void> {
  await db.deleteFrom("guardrails").where("id", "=", id).execute();
  const sealed = all.length > 0 && (await seal("guardrails", id, all));
  if (sealed) await db.insertInto("guardrails").values({ id, sealed }).execute();
  const changed = { is_guarded: Number(all.length > 0), ...changedNow() };
  await db.updateTable("servers").set(changed).where("id", "=", id).execute();
}

import { Failure } from "../../diagnostics/failure.ts";
import { scrub } from "../../diagnostics/scrub.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import { detached } from "../../mcp/json.ts";
import type { Caller } from "../access/caller.ts";
import { batches, mapPaced, type Store, system } from "../store/store.ts";
import { now, type Tables } from "../store/tables.ts";

/** Why a call did not succeed, free of secrets. It is encrypted, since an error may quote a user's data. */
export interface Reason {
  /** What the caller was told. */
  text: string;
  /** What an editor is told instead: it may name an address or a command, or quote stderr. */
  detail?: string;
  /** Whether `text` quotes the server. */
  isQuoted?: boolean;
  /** The caller used their own connection, so editors may not read what the server said, which `detail` may quote. */
  isPrivate?: boolean;
}

const maxLength = 300;

/** A reason that quotes the server. It is scrubbed again, since replies are scrubbed only of long secrets. */
export function reasonSaying(text: string, secrets: string[], isPrivate: boolean): Reason {
  return { text: clip(scrub(text.slice(0, 16_384), secrets)), isQuoted: true, isPrivate };
}

export function reasonOf(error: unknown): Reason {
  // An unexpected error may hold anything.
  if (!(error instanceof Failure)) return { text: "The hub met a fault. Its log has the cause." };
  if (!(error instanceof UpstreamFailure)) return { text: clip(error.message) };
  const { summary, message, circumstances } = error;
  const room = maxLength - message.length - " Its stderr: ".length;
  const stderr = room > 20 && circumstances.stderr?.slice(-room);
  return { text: clip(summary), detail: clip(stderr ? `${message} Its stderr: ${stderr}` : message) };
}

export function reasonFor(reader: Caller, call: Tables["calls"], reason?: Reason): string | undefined {
  if (!reason) return undefined;
  if (reason.isPrivate && !reader.mayActFor(call.user_id)) return reason.isQuoted ? undefined : reason.text;
  return (reader.may("seeDetails", call.folder_key) && reason.detail) || reason.text;
}

/** Stores each distinct reason once, since an outage repeats one many times. Gives their ids, in the same order. */
export function storeReasons(store: Store, reasons: Reason[]): Promise<string[]> {
  return store.write(system, async ({ db, seal }) => {
    const known = new Map<string, { id: string; reason: Reason }>();
    const ids = reasons.map(
      (reason) => known.getOrInsertComputed(JSON.stringify(reason), () => ({ id: crypto.randomUUID(), reason })).id,
    );
    const rows = await mapPaced([...known.values()], async ({ id, reason }) => ({
      id,
      at: now(),
      sealed: await seal("reasons", id, reason),
    }));
    for (const batch of batches(rows)) await db.insertInto("reasons").values(batch).execute();
    return ids;
  });
}

export async function readReasons(store: Store, calls: Tables["calls"][]): Promise<Map<string, Reason>> {
  const reasons = new Map<string, Reason>();
  for (const ids of batches([...new Set(calls.flatMap(({ reason_id }) => reason_id ?? []))])) {
    const rows = await store.db.selectFrom("reasons").selectAll().where("id", "in", ids).execute();
    await mapPaced(rows, async (row) => reasons.set(row.id, await store.unseal("reasons", row)));
  }
  return reasons;
}

function clip(text: string): string {
  const line = text
    .slice(0, 4 * maxLength)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return detached(line.length > maxLength ? `${line.slice(0, maxLength - 1)}…` : line).toWellFormed();
}

import type { LogLine } from "../../../api/routes/children.ts";
import { batchBytes, skippedNote } from "../../../children/stderr-lines.ts";
import { messageOf } from "../../../diagnostics/failure.ts";
import type { Hub, Service } from "../../hub.ts";
import { mapPaced, type Store, system, type Transaction } from "../../store/store.ts";
import { now } from "../../store/tables.ts";

const flushEveryMs = 500;
/** How much of a server's log is kept. Each line and each row counts with an overhead. */
const keptBytes = 512 * 1024;
const lineOverhead = 100;
const rowOverhead = 400;

/** Keeps the end of each server's log in the database, where every process and replica can read it. */
export class ServerLogs implements Service {
  /** Children that end while the hub stops are logged too. */
  readonly closesLast = true;
  readonly #timer = setInterval(() => void this.flush(), flushEveryMs).unref();
  /** Each gives the lines that it has gathered to `add`. */
  readonly #sources = new Set<() => void>();
  #waiting = new Map<string, LogLine[]>();
  #writing = Promise.resolve();

  constructor(private readonly hub: Hub) {}

  add(serverId: string, lines: LogLine[]): void {
    this.#waiting.set(serverId, withinBatch((this.#waiting.get(serverId) ?? []).concat(lines)));
  }

  /** Calls `source` once, before the next write. */
  collectFrom(source: () => void): void {
    this.#sources.add(source);
  }

  flush(): Promise<void> {
    for (const source of this.#sources) source();
    this.#sources.clear();
    if (this.#waiting.size > 0) this.#writing = this.#writing.then(() => this.#write());
    return this.#writing;
  }

  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.flush();
  }

  async #write(): Promise<void> {
    const waiting = this.#waiting;
    if (waiting.size === 0) return;
    this.#waiting = new Map();
    try {
      await this.hub.store.write(system, async (transaction) => {
        for (const [serverId, lines] of waiting) await append(transaction, serverId, lines);
      });
    } catch (error) {
      for (const [id, lines] of waiting) this.#waiting.set(id, withinBatch(lines.concat(this.#waiting.get(id) ?? [])));
      this.hub.log.debug(`Could not write the servers' logs yet: ${messageOf(error)}`);
    }
  }
}

export async function readLog(
  store: Store,
  serverId: string,
  { after = 0, since = "" }: { after?: number; since?: string },
): Promise<{ items: LogLine[]; cursor: number }> {
  const rows = await store.db
    .selectFrom("logs")
    .selectAll()
    .where("server_id", "=", serverId)
    .where("position", ">", after)
    .orderBy("position")
    .execute();
  const lines = (await mapPaced(rows, (row) => store.unseal<LogLine[]>("logs", row))).flat();
  const items = lines.filter(({ at }) => at >= since).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return { items, cursor: Number(rows.at(-1)?.position ?? after) };
}

/** The writers' lock keeps positions rising, so a reader who follows them misses nothing. */
async function append({ db, seal }: Transaction, serverId: string, lines: LogLine[]): Promise<void> {
  const last = db.selectFrom("logs").select("position").where("server_id", "=", serverId).orderBy("position", "desc");
  const server = await db
    .selectFrom("servers")
    .select(last.limit(1).as("end"))
    .where("id", "=", serverId)
    .executeTakeFirst();
  if (!server) return;
  const id = crypto.randomUUID();
  const position = lines.reduce((sum, line) => sum + sizeOf(line), Number(server.end ?? 0) + rowOverhead);
  await db
    .insertInto("logs")
    .values({ id, server_id: serverId, position, sealed: await seal("logs", id, lines) })
    .execute();
  await db
    .deleteFrom("logs")
    .where("server_id", "=", serverId)
    .where("position", "<", position - keptBytes)
    .execute();
}

/** Drops the oldest lines of stderr first, since a start or an exit says more. */
function withinBatch(lines: LogLine[]): LogLine[] {
  let room = 2 * batchBytes;
  const fits = (line: LogLine): boolean => {
    room -= sizeOf(line);
    return room >= 0;
  };
  const notes = new Set(
    lines
      .filter(({ kind }) => kind === "start" || kind === "exit")
      .reverse()
      .filter(fits),
  );
  const kept = lines
    .toReversed()
    .filter((line) => notes.has(line) || fits(line))
    .reverse();
  if (kept.length === lines.length) return lines;
  return [{ at: kept.find(({ kind }) => kind === "stderr")?.at ?? now(), kind: "skipped", text: skippedNote }, ...kept];
}

function sizeOf({ text }: LogLine): number {
  return text.length + lineOverhead;
}

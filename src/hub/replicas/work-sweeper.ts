import { messageOf } from "../../diagnostics/failure.ts";
import { removeWorkDirectories } from "../folders/work-directories.ts";
import type { Hub, Service } from "../hub.ts";
import { removeStrayCopies } from "../packages/copies.ts";

const tickMs = 500;

/** Removes this replica's directories of the servers, processes and users that are deleted through another. */
export class WorkSweeper implements Service {
  readonly #timer = setInterval(() => this.tick(), tickMs).unref();
  #seen?: { revision: number; ids: Set<string> };
  #round?: Promise<void>;

  constructor(private readonly hub: Hub) {}

  tick(): void {
    this.#round ??= this.#sweep()
      .catch((error) => this.hub.log.debug(`Could not look for directories to remove: ${messageOf(error)}`))
      .finally(() => {
        this.#round = undefined;
      });
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#round;
  }

  async #sweep(): Promise<void> {
    const { store } = this.hub;
    const [before, revision] = [this.#seen, store.revision()];
    if (before?.revision === revision) return;
    const ids = new Set<string>();
    for (const table of ["servers", "processes", "users"] as const) {
      for (const { id } of await store.db.selectFrom(table).select("id").execute()) ids.add(id);
    }
    this.#seen = { revision, ids };
    if (!before) return removeStrayCopies(this.hub);
    // Remove only those of ids that have disappeared: a server in its trial run has directories but no row yet.
    for (const id of before.ids.difference(ids)) await removeWorkDirectories(this.hub, id);
  }
}

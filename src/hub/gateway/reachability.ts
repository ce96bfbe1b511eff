import { messageOf } from "../../diagnostics/failure.ts";
import type { UpstreamFailure } from "../../mcp/failures.ts";
import type { Hub } from "../hub.ts";
import { recordReachability } from "../registry/servers.ts";

/** Stores each server's `status` and last failure. It writes only changes, in order and in the background. */
export class Reachability {
  /** By server: the failure last written, or "" for success. */
  readonly #recorded = new Map<string, string>();
  #writing = Promise.resolve();

  constructor(private readonly hub: Pick<Hub, "store" | "log">) {}

  reached(serverId: string): void {
    if (this.#recorded.get(serverId) !== "") this.#record(serverId);
  }

  failed(serverId: string, { message, circumstances }: UpstreamFailure): void {
    if (this.#recorded.get(serverId) !== message) this.#record(serverId, { message, stderr: circumstances.stderr });
  }

  /** Forces the next write, since another process may have stored a different status. */
  forget(serverId: string): void {
    this.#recorded.delete(serverId);
  }

  written(): Promise<void> {
    return this.#writing;
  }

  #record(id: string, failure?: { message: string; stderr?: string }): void {
    this.#recorded.set(id, failure?.message ?? "");
    this.#writing = this.#writing
      .then(() => recordReachability(this.hub.store, { id }, failure))
      .catch((error) => this.hub.log.warn(`Could not record a server's status: ${messageOf(error)}`));
  }
}

import type { Log } from "../../diagnostics/log.ts";
import type { Call, Notify, ServerDescription } from "../exchange.ts";
import type { Limits, Reply } from "../message.ts";
import type { Catalogue } from "./catalogue.ts";

/** One process of a server, or one session with it, in either era. Methods throw Failures. */
export interface Upstream {
  readonly description: ServerDescription;
  readonly tools: Catalogue;
  call(call: Call): Promise<Reply>;
  subscribe(uri: string): Promise<Reply>;
  unsubscribe(uri: string): void;
  close(): Promise<void>;
}

/** What an upstream needs from whoever opens it. */
export interface UpstreamOwner {
  readonly limits: Limits;
  readonly log: Log;
  /** Aborted when the upstream is no longer wanted, even if it is still starting. */
  readonly signal: AbortSignal;
  /** Takes the notifications that belong to no call. */
  announce: Notify;
  /** The upstream can take no more calls. `failure` is set if it broke. */
  ended(failure?: Error): void;
}

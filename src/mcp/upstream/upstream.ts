import type { Log } from "../../diagnostics/log.ts";
import type { Call, Notify, ServerDescription } from "../call.ts";
import type { Intake } from "../intake.ts";
import type { Limits, Reply } from "../message.ts";
import type { ToolCache } from "./tool-cache.ts";

/** One process of a server, or one session with it, in either era. Methods throw Failures. */
export interface Upstream {
  readonly description: ServerDescription;
  readonly tools: ToolCache;
  call(call: Call): Promise<Reply>;
  subscribe(uri: string): Promise<Reply>;
  unsubscribe(uri: string): void;
  close(): Promise<void>;
}

/** What an upstream needs from whoever opens it. */
export interface UpstreamOwner {
  readonly limits: Limits;
  readonly intake?: Intake;
  readonly log: Log;
  /** Aborted when the upstream is no longer wanted, even if it is still starting. */
  readonly signal: AbortSignal;
  /** Takes the notifications that belong to no call. */
  announce: Notify;
  /** The upstream can take no more calls. `failure` is set if it broke. */
  ended(failure?: Error): void;
}

/** How long a server may take to answer its first request. `npx` and `docker run` may be downloading it. */
export function startingMs({ silenceMs }: Limits): number {
  return Math.min(silenceMs, 120_000);
}

/** The promise's value, or undefined after `ms`. The work itself is not cancelled. */
export async function orTimeout<Value>(promise: Promise<Value>, ms = 250): Promise<Value | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, ms);
  try {
    return await Promise.race([promise, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}

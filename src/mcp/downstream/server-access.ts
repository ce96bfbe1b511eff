import type { Failure } from "../../diagnostics/failure.ts";
import type { Call, Client, ServerDescription } from "../call.ts";
import type { Limits, Reply } from "../message.ts";
import type { Subscribers } from "../upstream/subscribers.ts";
import type { ToolCache } from "../upstream/tool-cache.ts";

/** One caller's access to one server. This is all that downstream/ knows of the hub or the stdio bridge. */
export interface ServerAccess {
  readonly user: string;
  /** Only requests with the same owner may use a session or a held call. */
  readonly owner: string;
  readonly limits: Limits;
  /**
   * Applies the rules to a call and, if it passes them, gives it to `send` with the server that is to get it.
   * `session` is the caller's legacy session, if it has one. Throws a Failure.
   */
  call(call: Call, send: Send, session?: SessionIdentity): Promise<Reply>;
  /** The server, for a notification stream. Throws a Failure. */
  backend(session?: SessionIdentity): Promise<Backend>;
  /** Told of a request that was refused for a limit before it could become a call. Its method may be unknown. */
  turnedAway?(failure: Failure, method?: string): void;
  /** Turns an error into a reply, with only what this caller may see. */
  explain(error: unknown): Reply;
}

/** Sends a call to a server, in the way that the caller's era requires. */
export type Send = (call: Call, backend: Backend) => Promise<Reply>;

export interface SessionIdentity {
  readonly id: string;
  readonly client: Client;
}

/** Methods throw Failures. */
export interface Backend {
  readonly subscribers: Subscribers;
  /** Whether other users' calls go to the same upstream. */
  readonly spansUsers: boolean;
  describe(): Promise<ServerDescription>;
  toolCache(): Promise<ToolCache>;
  call(call: Call): Promise<Reply>;
}

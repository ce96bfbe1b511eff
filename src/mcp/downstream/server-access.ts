import type { Call, Client, ServerDescription } from "../exchange.ts";
import type { Limits, Reply } from "../message.ts";
import type { Catalogue } from "../upstream/catalogue.ts";
import type { Subscribers } from "../upstream/subscribers.ts";

/** One server, as one caller may use it: all that the downstream edge knows of whoever runs it. */
export interface ServerAccess {
  readonly user: string;
  /** Sessions and held calls answer only to requests with the same owner. */
  readonly owner: string;
  readonly limits: Limits;
  /**
   * Applies the rules to a call and, if it passes them, gives it to `send` with the server that is to get it.
   * `session` is the caller's legacy session, if it has one. Throws a Failure.
   */
  call(call: Call, send: Send, session?: SessionIdentity): Promise<Reply>;
  /** The server, for a notification stream. Throws a Failure. */
  backend(session?: SessionIdentity): Promise<Backend>;
  /** Words an error for this caller. */
  explain(error: unknown): Reply;
}

/** What the caller's era needs done to get a call answered by a server. */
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
  catalogue(): Promise<Catalogue>;
  call(call: Call): Promise<Reply>;
}

import type { Call, Client, ServerDescription } from "../exchange.ts";
import type { Json } from "../json.ts";
import type { Limits, Reply } from "../message.ts";
import type { Catalogue } from "../upstream/catalogue.ts";
import type { Subscribers } from "../upstream/subscribers.ts";

/** One server, as one caller may use it: all that the downstream edge knows of whoever runs it. */
export interface ServerAccess {
  readonly user: string;
  /** Sessions and held calls answer only to requests with the same owner. */
  readonly owner: string;
  readonly limits: Limits;
  /** With the legacy session that it is for, if any. Throws a Failure. */
  backend(session?: SessionIdentity): Promise<Backend>;
  /** Told of a request that failed while no server had it: before one was found, or between two rounds. */
  stranded?(method: string, params: Json): void;
  /** Words an error for this caller. */
  explain(error: unknown): Reply;
}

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

import { Failure } from "../../system/failure.ts";
import { cancelled } from "../cancellation.ts";
import type { Json } from "../json.ts";
import type { Host } from "./host.ts";
import { Session } from "./session.ts";

export interface SessionRules {
  /** What ids start with. */
  prefix: string;
  maxSessions(): number;
  /** After this long unused, a session may have to make room for a new one. */
  idleMs(): number;
  ended(session: Session): void;
}

/** Many clients never say goodbye. One that comes back later than this gets 404, and starts a new session. */
const lifetimeMs = 24 * 3_600_000;

export class Sessions {
  readonly #byId = new Map<string, Session>();

  constructor(private readonly rules: SessionRules) {}

  get size(): number {
    return this.#byId.size;
  }

  open(host: Host, greeting: Json): Session {
    const limit = this.rules.maxSessions();
    if (this.size >= limit) this.expire(this.rules.idleMs());
    if (this.size >= limit) {
      throw new Failure("rate_limited", `The hub already has its limit of ${limit} MCP sessions.`, {
        instructions: "Close some, or have an admin raise it: uip hub config set maxSessions <number>",
      });
    }
    const session = new Session(this.rules.prefix + crypto.randomUUID(), host, greeting);
    this.#byId.set(session.id, session);
    return session;
  }

  /** To anyone but its owner, a session does not exist. */
  find(id: string, host: Host): Session | undefined {
    const session = this.#byId.get(id);
    return session?.owner === host.owner ? session : undefined;
  }

  end(session: Session): void {
    this.#byId.delete(session.id);
    session.end(cancelled("The MCP session has ended."));
    this.rules.ended(session);
  }

  expire(idleMs = lifetimeMs): void {
    const cutoff = Date.now() - idleMs;
    for (const session of this.#byId.values()) if (session.lastUsed < cutoff && !session.isBusy) this.end(session);
  }
}

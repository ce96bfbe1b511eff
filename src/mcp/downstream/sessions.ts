import { Failure } from "../../diagnostics/failure.ts";
import { cancelled } from "../cancellation.ts";
import type { Json } from "../json.ts";
import type { ServerAccess } from "./server-access.ts";
import { Session } from "./session.ts";

export interface SessionRules {
  /** What ids start with. */
  prefix: string;
  maxSessions(): number;
  /** After this long unused, a session may have to make room for a new one. */
  idleMs(): number;
  ended(session: Session): void;
}

/** Many clients never send DELETE. One that comes back later than this gets 404, and starts a new session. */
const lifetimeMs = 24 * 3_600_000;

const internLimits = { count: 64, length: 4096 };

/** One user's sessions with one server. */
interface SessionGroup<Access> {
  /** The access that the first of these sessions was opened with. */
  readonly access: Access;
  readonly sessions: Set<Session>;
}

export class Sessions<Access extends ServerAccess> {
  readonly #byId = new Map<string, Session>();
  readonly #byOwner = new Map<string, SessionGroup<Access>>();
  readonly #internedParams = new Map<string, Json>();

  constructor(private readonly rules: SessionRules) {}

  get size(): number {
    return this.#byId.size;
  }

  open(access: Access, initializeParams: Json): Session {
    const limit = this.rules.maxSessions();
    if (this.size >= limit) this.#makeRoom(this.size + 1 - limit);
    if (this.size >= limit) {
      throw new Failure("rate_limited", `The hub already has its limit of ${limit} MCP sessions.`, {
        instructions: "Close some, or have an admin raise it: uip hub config set maxSessions <number>",
      });
    }
    const session = new Session(this.rules.prefix + crypto.randomUUID(), access, this.#intern(initializeParams));
    this.#byId.set(session.id, session);
    const group = this.#byOwner.get(access.owner) ?? { access, sessions: new Set() };
    this.#byOwner.set(access.owner, group);
    group.sessions.add(session);
    return session;
  }

  /** To anyone but its owner, a session does not exist. */
  find(id: string, access: ServerAccess): Session | undefined {
    const session = this.#byId.get(id);
    return session?.owner === access.owner ? session : undefined;
  }

  groups(): Iterable<SessionGroup<Access>> {
    return this.#byOwner.values();
  }

  end(session: Session, reason = cancelled("The MCP session has ended.")): void {
    this.#byId.delete(session.id);
    const siblings = this.#byOwner.get(session.owner)?.sessions;
    if (siblings?.delete(session) && siblings.size === 0) this.#byOwner.delete(session.owner);
    session.end(reason);
    this.rules.ended(session);
  }

  endGroup({ sessions }: SessionGroup<Access>, reason: Failure): void {
    for (const session of sessions) this.end(session, reason);
  }

  failInputRequests(reason: Failure): void {
    for (const session of this.#byId.values()) session.failInputRequests(reason);
  }

  expire(): void {
    for (const session of this.#idleFor(lifetimeMs)) this.end(session);
  }

  /** Ends as few as possible: an idle session may belong to a client that cannot start another by itself. */
  #makeRoom(count: number): void {
    const longestIdle = this.#idleFor(this.rules.idleMs()).sort((a, b) => a.lastUsed - b.lastUsed);
    for (const session of longestIdle.slice(0, count)) this.end(session);
  }

  #idleFor(ms: number): Session[] {
    const cutoff = Date.now() - ms;
    return this.#byId
      .values()
      .filter((session) => session.lastUsed < cutoff && !session.isBusy)
      .toArray();
  }

  /** Interns `initialize` params. They are most of an idle session's memory, and clients of one kind send the same. */
  #intern(initializeParams: Json): Json {
    const known = this.#internedParams.get(initializeParams.text);
    if (known || initializeParams.text.length > internLimits.length) return known ?? initializeParams;
    if (this.#internedParams.size >= internLimits.count) this.#internedParams.clear();
    this.#internedParams.set(initializeParams.text, initializeParams);
    return initializeParams;
  }
}

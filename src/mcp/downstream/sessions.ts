import { Failure } from "../../diagnostics/failure.ts";
import { cancelled } from "../cancellation.ts";
import { detached, Json } from "../json.ts";
import { Hold, Shares } from "../shares.ts";
import type { ServerAccess } from "./server-access.ts";
import { Session } from "./session.ts";

export interface SessionRules {
  /** What ids start with. */
  prefix: string;
  maxSessions(): number;
  /** Each user's bytes in flight. */
  bytes: Shares;
  /** After this long unused, a session may have to make room for a new one. */
  idleMs(): number;
  ended(session: Session): void;
}

/** Many clients never send DELETE. One that comes back later than this gets 404, and starts a new session. */
const lifetimeMs = 24 * 3_600_000;

/** A session keeps its `initialize` params for as long as it lives. */
const maxParamsLength = 256 * 1024;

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
  readonly #shares = new Shares({ setting: "maxSessions", unit: "MCP sessions", size: () => this.rules.maxSessions() });

  constructor(private readonly rules: SessionRules) {}

  get size(): number {
    return this.#byId.size;
  }

  /** Throws a Failure if the user has no room for it. */
  open(access: Access, initializeParams: Json): Session {
    const { user } = access;
    const { length } = initializeParams.text;
    if (length > maxParamsLength) {
      throw new Failure("too_large", `The params of initialize are larger than the limit of ${maxParamsLength} bytes.`);
    }
    if (!this.#shares.fits(user)) this.#makeRoom(user);
    const hold = new Hold(this.rules.bytes, user);
    if (length > internLimits.length) hold.take(length);
    const session = new Session(this.rules.prefix + crypto.randomUUID(), access, this.#intern(initializeParams), hold);
    this.#shares.add(user);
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
    if (this.#byId.delete(session.id)) this.#shares.add(session.client.user, -1);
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
  #makeRoom(user: string): void {
    const longestIdle = this.#idleFor(this.rules.idleMs()).sort((a, b) => a.lastUsed - b.lastUsed);
    for (const session of longestIdle) {
      if (this.#shares.mayDisplace(user, session.client.user)) this.end(session);
      if (this.#shares.fits(user)) return;
    }
    throw this.#shares.refusal(user);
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
    if (known) return known;
    const params = new Json(detached(initializeParams.text));
    if (params.text.length > internLimits.length) return params;
    if (this.#internedParams.size >= internLimits.count) this.#internedParams.clear();
    this.#internedParams.set(params.text, params);
    return params;
  }
}

import { Failure, messageOf } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import type { Call } from "../../mcp/call.ts";
import type { Backend, Send, ServerAccess, SessionIdentity } from "../../mcp/downstream/server-access.ts";
import { failureReply, UpstreamFailure } from "../../mcp/failures.ts";
import { Json } from "../../mcp/json.ts";
import type { Reply } from "../../mcp/message.ts";
import type { Remote } from "../../mcp/transports/remote.ts";
import { openRemote } from "../../mcp/upstream/open.ts";
import { Supervisor } from "../../mcp/upstream/supervisor.ts";
import { clientLimits } from "./mcp.ts";

/**
 * A gateway's server, for a client on stdio. Such a client cannot start a new session when the gateway has forgotten
 * the old one, so the bridge keeps the session and does that for it.
 */
export class Bridge implements ServerAccess {
  readonly user = "";
  readonly owner = "";
  readonly limits = clientLimits;
  /** A legacy session has its own; modern requests share one. */
  readonly #supervisors = new Map<SessionIdentity | undefined, Supervisor>();

  constructor(
    private readonly gateway: Remote,
    private readonly log: Log,
  ) {}

  async call(call: Call, send: Send, session?: SessionIdentity): Promise<Reply> {
    return send(call, await this.backend(session));
  }

  async backend(session?: SessionIdentity): Promise<Backend> {
    const supervisor = this.#supervisors.get(session) ?? this.#supervisor(session);
    this.#supervisors.set(session, supervisor);
    // No back-off here: a person is waiting, and the gateway has its own.
    supervisor.backoff.reset();
    return {
      subscribers: supervisor.subscribers,
      spansUsers: false,
      describe: () => supervisor.use((upstream) => upstream.description),
      toolCache: () => supervisor.use((upstream) => upstream.tools),
      call: (call) => supervisor.use((upstream) => upstream.call(call)),
    };
  }

  explain(error: unknown): Reply {
    const answer = error instanceof UpstreamFailure ? error.circumstances.answer : undefined;
    if (answer) return { error: answer };
    return failureReply(error instanceof Failure ? error : new Failure("server_error", messageOf(error)));
  }

  async close(): Promise<void> {
    await Promise.all(this.#supervisors.values().map((supervisor) => supervisor.close()));
  }

  #supervisor(session?: SessionIdentity): Supervisor {
    const client = session?.client ?? { capabilities: Json.of({ sampling: {}, elicitation: {} }) };
    return new Supervisor({
      open: (owner) => openRemote(this.gateway, { owner, client, isLegacy: session !== undefined }),
      limits: () => this.limits,
      log: this.log,
    });
  }
}

import type { Backend, Host, SessionIdentity } from "../../mcp/downstream/host.ts";
import { failureReply, UpstreamFailure } from "../../mcp/failures.ts";
import { Json } from "../../mcp/json.ts";
import type { Reply } from "../../mcp/message.ts";
import type { Remote } from "../../mcp/transports/remote.ts";
import { Link } from "../../mcp/upstream/link.ts";
import { openRemote } from "../../mcp/upstream/open.ts";
import { Failure, messageOf } from "../../system/failure.ts";
import type { Log } from "../../system/log.ts";
import { clientLimits } from "./mcp.ts";

/**
 * A gateway's server, for a client on stdio. Such a client cannot start a new session when the gateway has forgotten
 * the old one, so the bridge keeps the session and does that for it.
 */
export class Bridge implements Host {
  readonly user = "";
  readonly owner = "";
  readonly limits = clientLimits;
  /** A legacy session has its own; modern requests share one. */
  readonly #links = new Map<SessionIdentity | undefined, Link>();

  constructor(
    private readonly gateway: Remote,
    private readonly log: Log,
  ) {}

  async backend(session?: SessionIdentity): Promise<Backend> {
    const link = this.#links.get(session) ?? this.#link(session);
    this.#links.set(session, link);
    // Here a person is waiting, and the gateway has its own back-off.
    link.backoff.reset();
    return {
      audience: link.audience,
      spansUsers: false,
      describe: () => link.use((upstream) => upstream.description),
      catalogue: () => link.use((upstream) => upstream.tools),
      call: (call) => link.use((upstream) => upstream.call(call)),
    };
  }

  explain(error: unknown): Reply {
    const answer = error instanceof UpstreamFailure ? error.circumstances.answer : undefined;
    if (answer) return { error: answer };
    return failureReply(error instanceof Failure ? error : new Failure("server_error", messageOf(error)));
  }

  async close(): Promise<void> {
    await Promise.all(this.#links.values().map((link) => link.close()));
  }

  #link(session?: SessionIdentity): Link {
    const client = session?.client ?? { capabilities: Json.of({ sampling: {}, elicitation: {} }) };
    return new Link({
      open: (owner) => openRemote(this.gateway, { owner, client, isLegacy: session !== undefined }),
      limits: () => this.limits,
      log: this.log,
    });
  }
}

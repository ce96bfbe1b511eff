import type { CallOutcome } from "../../api/routes/gateway.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Backend, ServerAccess, SessionIdentity } from "../../mcp/downstream/server-access.ts";
import { type Call, needsInput } from "../../mcp/exchange.ts";
import { failureReply, UpstreamFailure } from "../../mcp/failures.ts";
import type { Json } from "../../mcp/json.ts";
import type { Limits, Reply } from "../../mcp/message.ts";
import { type Caller, currentCaller, hasRole } from "../access/caller.ts";
import { asFailure } from "../failures.ts";
import { type StoredServer, serverById } from "../registry/servers.ts";
import { reachOf } from "../servers/types/index.ts";
import type { Gateway } from "./gateway.ts";
import type { Slot } from "./pooled-server.ts";
import { callPinned } from "./steps/pin.ts";
import { type Target, targetOf } from "./target.ts";

/** One caller's way to one server, as the configuration stood when it was made. */
export class Route implements ServerAccess {
  readonly user: string;
  readonly owner: string;
  #target?: Promise<Target>;

  constructor(
    private readonly gateway: Gateway,
    readonly server: StoredServer,
    readonly caller: Caller,
    /** Orders routes by the age of what they know. */
    readonly revision: number,
  ) {
    this.user = caller.userId;
    this.owner = `${server.id} ${caller.userId}`;
  }

  get limits(): Limits {
    return this.gateway.pool.limits;
  }

  target(): Promise<Target> {
    this.#target ??= reachOf(this.gateway.hub, this.server, this.caller).then(
      (reach) => targetOf(reach, this.server),
      (error) => {
        this.#target = undefined;
        throw error;
      },
    );
    return this.#target;
  }

  async slot(session?: SessionIdentity): Promise<Slot> {
    return this.gateway.pool.slotFor(this, await this.target(), session);
  }

  async backend(session?: SessionIdentity): Promise<Backend> {
    const slot = await this.slot(session);
    return {
      subscribers: slot.supervisor.subscribers,
      spansUsers: slot.spansUsers,
      describe: () => slot.describe(),
      catalogue: () => slot.use((upstream) => upstream.tools),
      call: (call) => (call.method === "tools/call" ? this.#logged(slot, call) : this.#call(slot, call)),
    };
  }

  stranded(method: string, params: Json): void {
    if (method === "tools/call") this.gateway.callLog.add(this, params.get("name")?.string ?? "", 0, "failed");
  }

  explain(error: unknown): Reply {
    return failureReply(this.disclosed(asFailure(this.gateway.hub, error)));
  }

  /** As much of a failure as this caller may know. */
  disclosed(failure: Failure): Failure {
    if (!(failure instanceof UpstreamFailure) || hasRole(this.caller, "editor", this.server.folderKey)) return failure;
    return new Failure(failure.code, failure.summary, { instructions: "An editor of its folder can see more." });
  }

  /** This route as things stand now. Undefined if the caller or the server is gone, or no longer allowed. */
  async renewed(): Promise<Route | undefined> {
    const { hub } = this.gateway;
    const { id } = this.server;
    const revision = hub.store.revision();
    const caller = await currentCaller(hub, this.caller);
    const server = await hub.store.cached(`server ${id}`, () => serverById(hub, id));
    // A refresh may be reading the tools of a server that is inactive.
    const isServed = server && (server.isActive || !this.server.isActive);
    if (!caller || !isServed || !hasRole(caller, "user", server.folderKey)) return undefined;
    return new Route(this.gateway, server, caller, revision);
  }

  #call(slot: Slot, call: Call): Promise<Reply> {
    return this.server.pinTools ? callPinned(this.gateway.hub, this.server, slot, call) : slot.call(call);
  }

  async #logged(slot: Slot, call: Call): Promise<Reply> {
    const started = performance.now();
    let outcome: CallOutcome | undefined = "failed";
    try {
      const reply = await this.#call(slot, call);
      // A round that only asks for input is not yet a call's end.
      if (reply.result)
        outcome = needsInput(reply) ? undefined : reply.result.get("isError")?.isTrue ? "tool_error" : "ok";
      return reply;
    } finally {
      if (outcome === "failed" && call.cancellation.reason) outcome = "cancelled";
      const tool = call.params.get("name")?.string ?? "";
      if (outcome) this.gateway.callLog.add(this, tool, performance.now() - started, outcome);
    }
  }
}

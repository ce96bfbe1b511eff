import type { Failure } from "../../diagnostics/failure.ts";
import type { Call } from "../../mcp/call.ts";
import type { Backend, Send, ServerAccess, SessionIdentity } from "../../mcp/downstream/server-access.ts";
import { failureReply } from "../../mcp/failures.ts";
import type { Json } from "../../mcp/json.ts";
import type { Limits, Reply } from "../../mcp/message.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { currentServer } from "../registry/servers.ts";
import type { Binding } from "./binding.ts";
import type { Pool } from "./pool.ts";
import { runSteps } from "./steps/index.ts";
import type { CallContext } from "./steps/step.ts";
import { logTurnedAway } from "./turned-away.ts";

/** One caller's access to one MCP URL: a server's, a toolset's or a folder's. */
export interface UrlAccess extends ServerAccess {
  readonly caller: Caller;
  /** Whether calls and streams may go on. `holder` is the caller, with their current roles. */
  isAllowed(holder: Caller): Promise<boolean>;
  /** Whether the caller's sessions may go on. */
  keepsSessions(holder: Caller): Promise<boolean>;
}

/** Where the protocol's code hands a caller's requests for one server to the hub. */
export class GatewayAccess implements UrlAccess {
  readonly user: string;
  readonly owner: string;

  constructor(
    private readonly hub: Hub,
    private readonly pool: Pool,
    readonly binding: Binding,
  ) {
    this.user = binding.caller.userId;
    this.owner = binding.owner;
  }

  get caller(): Caller {
    return this.binding.caller;
  }

  get limits(): Limits {
    return this.pool.limits;
  }

  isAllowed(holder: Caller): Promise<boolean> {
    return this.binding.isAllowed(holder);
  }

  /** Sessions survive while the server is inactive. */
  async keepsSessions(holder: Caller): Promise<boolean> {
    const { id, folderKey } = this.binding.server;
    return holder.may("use", folderKey) && !!(await currentServer(this.hub.store, id));
  }

  call(call: Call, send: Send, session?: SessionIdentity): Promise<Reply> {
    // The server must read the same name and arguments that the steps do.
    let params = withoutLookalikeKeys(call.params.withoutDoubledKeys());
    const tool = call.method === "tools/call" ? (params.get("name")?.string ?? "") : undefined;
    // A server in JavaScript may look `["write"]` up as `write`.
    if (tool === "") params = params.with({ name: params.get("name") && "" });
    const context: CallContext = {
      hub: this.hub,
      binding: this.binding,
      tool,
      verdicts: [],
      pooled: (binding) => this.pool.serverFor(binding, session, call.client),
    };
    return runSteps(params === call.params ? call : { ...call, params }, context, send);
  }

  backend(session?: SessionIdentity): Promise<Backend> {
    return this.pool.serverFor(this.binding, session);
  }

  turnedAway(failure: Failure, method = "(unread)"): void {
    logTurnedAway(this.hub, { use: this.binding, tool: method }, failure);
  }

  explain(error: unknown): Reply {
    return failureReply(this.binding.disclosed(this.hub.explain(error)));
  }
}

/** What the steps and toolsets decide by. */
const checkedKeys = ["name", "arguments", "uri", "ref"];
const lookalike = new RegExp(`^(?:${checkedKeys.join("|")})$`, "iu");

/** Go's JSON decoder ignores the case of keys, so to such a server `Name` doubles `name`. */
function withoutLookalikeKeys(params: Json): Json {
  let kept = params;
  for (const key of params.members.keys()) {
    if (!checkedKeys.includes(key) && lookalike.test(key)) kept = kept.with({ [key]: undefined });
  }
  return kept;
}

import type { Verdict } from "../../../api/routes/gateway.ts";
import type { Span } from "../../../diagnostics/tracer.ts";
import type { Call } from "../../../mcp/call.ts";
import type { Json } from "../../../mcp/json.ts";
import type { Reply } from "../../../mcp/message.ts";
import type { Hub } from "../../hub.ts";
import type { Binding } from "../binding.ts";
import type { PooledServer } from "../pooled-server.ts";

/** What every step knows about a call. */
export interface CallContext {
  hub: Hub;
  /** The caller and the server. They are current for every step after `authorize`. */
  binding: Binding;
  /** The tool's name, for a `tools/call`. */
  tool?: string;
  /** Whether it answers an `input_required` from an earlier round, which has passed `limit` and `approve`. */
  isRetry?: boolean;
  /** What rules have done to this call so far, for the call log and the metrics. A step adds to it, or uses `refuse`. */
  verdicts: Verdict[];
  /** The span of the caller's request, while traces are sent. */
  span?: Span;
  /** The running server that would get the call. Throws a Failure if its settings cannot be resolved. */
  pooled(binding: Binding): Promise<PooledServer>;
}

/** What a step knows about a list of tools. */
export interface ListContext extends Pick<CallContext, "hub" | "binding"> {
  /** Absent if the tools are the stored ones, as in a toolset's list or search, which must start no server. */
  pooled?: CallContext["pooled"];
}

/** Runs the remaining steps, and then the server. */
export type Next = (call: Call, context: CallContext) => Promise<Reply>;

/** One rule on the way from a caller to a server. */
export interface Step {
  /**
   * If false, the step is left out for this caller and server. It is asked for every request, so it reads only
   * what is in memory: a server's rules are columns of its row, and are loaded with it.
   */
  appliesTo?(binding: Binding, hub: Hub): boolean;
  /** Gets requests of every method. Passes one on with `next`, or refuses it: with `refuse`, or by throwing a Failure. */
  call(call: Call, context: CallContext, next: Next): Promise<Reply>;
  /** Of a server's tools, those that the caller is shown. For stored tools, the answer is kept until the revision rises. */
  list?(tools: Json[], context: ListContext): Promise<Json[]>;
}

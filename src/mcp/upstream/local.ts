import { Failure } from "../../diagnostics/failure.ts";
import { type Call, ownInfo, type ServerDescription } from "../call.ts";
import { silent } from "../failures.ts";
import { Json } from "../json.ts";
import { parseLongJson, shortLength } from "../long-json.ts";
import { errorCodes, errorReply, type Reply } from "../message.ts";
import type { LocalTools, ToolResult } from "../tools.ts";
import { ToolCache } from "./tool-cache.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";

/** Presents tools implemented in this process as a server. */
export class LocalUpstream implements Upstream {
  readonly tools = new ToolCache((call) => this.call(call));
  readonly description: ServerDescription;
  /** The last `tools/list` result that was returned. */
  #listed?: string;

  constructor(
    name: string,
    private set: LocalTools,
    private readonly owner: UpstreamOwner,
  ) {
    const capabilities = Json.of({ tools: { listChanged: true } });
    this.description = { era: "modern", info: ownInfo.with({ name }), capabilities, rest: Json.empty };
  }

  /** Replaces the tools after a configuration change, and notifies callers if the list differs. */
  async use(set: LocalTools): Promise<void> {
    this.set = set;
    this.tools.forget();
    const before = this.#listed;
    if (before === undefined || before === (await this.#list().catch(() => undefined))) return;
    this.owner.announce("notifications/tools/list_changed", Json.empty);
  }

  async call(call: Call): Promise<Reply> {
    if (call.method === "tools/list") return complete(await this.#list());
    if (call.method !== "tools/call") return errorReply(errorCodes.methodNotFound, `Unknown method: ${call.method}`);
    const name = call.params.get("name")?.string ?? "";
    const args = call.params.get("arguments") ?? Json.empty;
    if (!(await this.tools.known()).has(name)) return errorReply(errorCodes.invalidParams, `Unknown tool: ${name}`);
    if (!args.isObject) return errorReply(errorCodes.invalidParams, "A tool's arguments must be an object.");
    return complete(JSON.stringify(await this.#run(name, args, call)));
  }

  async subscribe(): Promise<Reply> {
    return errorReply(errorCodes.methodNotFound, "The server has no resources.");
  }

  unsubscribe(): void {}

  async close(): Promise<void> {}

  async #list(): Promise<string> {
    this.#listed = JSON.stringify({ tools: await this.set.list() });
    return this.#listed;
  }

  async #run(name: string, args: Json, { cancellation, trace }: Call): Promise<ToolResult> {
    const { silenceMs, nesting } = this.owner.limits;
    cancellation.throwIfCancelled();
    const stop = new AbortController();
    const { signal } = stop;
    const timer = setTimeout(() => stop.abort(silent("tools/call", silenceMs)), silenceMs);
    cancellation.onCancel = (reason) => stop.abort(reason);
    try {
      // These arguments are parsed whole, so the limits on what the hub reads apply to them too.
      if (args.text.length > shortLength) await parseLongJson(args.text, { nesting, isRelayed: false });
      signal.throwIfAborted();
      const result = await this.set.call({ name, args: args.toData() as Record<string, unknown>, signal, trace });
      signal.throwIfAborted();
      return result;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      const text = [error.message, error.details.instructions].filter(Boolean).join(" ");
      return { content: [{ type: "text", text }], isError: true };
    } finally {
      clearTimeout(timer);
      cancellation.onCancel = undefined;
    }
  }
}

function complete(result: string): Reply {
  return { result: new Json(result).with({ resultType: "complete" }) };
}

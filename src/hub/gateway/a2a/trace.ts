import type { CallOutcome } from "../../../api/routes/gateway.ts";
import type { Span, Tracer } from "../../../diagnostics/tracer.ts";
import { spanText } from "../steps/trace.ts";
import type { AgentCall } from "./calls.ts";

/** The spans of a call to an agent: the caller's request, and the hub's own under it. */
export class AgentCallTrace {
  readonly #server: Span;
  readonly #client: Span;

  constructor(tracer: Tracer, { caller, agent }: AgentCall, method: string, headers: Headers) {
    const name = spanText(method);
    const attributes = { "rpc.method": name, "uip.folder": agent.folderKey, "uip.agent": agent.slug };
    this.#server = tracer.startServer(
      `${name} ${agent.slug}`,
      { ...attributes, "user.name": caller.userName },
      headers,
    );
    this.#client = this.#server.startClient(attributes);
  }

  /** Replaces the caller's trace context in the headers for the agent. */
  passOn(headers: Headers): void {
    const context = this.#client.context();
    if (!context) return;
    headers.delete("tracestate");
    for (const [name, value] of Object.entries(context)) headers.set(name, value);
  }

  end(outcome: CallOutcome): void {
    for (const span of [this.#client, this.#server]) span.end(outcome === "ok" ? undefined : outcome);
  }
}

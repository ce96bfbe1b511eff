import type { CallOutcome } from "../../../api/routes/gateway.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { isRecord, jsonIn } from "../../../formats/json.ts";
import { failureOfStatus, UpstreamFailure } from "../../../mcp/failures.ts";
import type { Hub } from "../../hub.ts";
import { CallLog } from "../call-log.ts";
import { type Reason, reasonOf, reasonSaying } from "../call-reasons.ts";
import { HealthMonitor, type Use } from "../health/monitor.ts";
import { basisOf } from "../health/report.ts";
import type { AgentCall } from "./calls.ts";
import type { AgentCallTrace } from "./trace.ts";

/** Errors are short, so a longer answer is not parsed. */
const maxErrorBytes = 16_384;

/** Puts one call to an agent in the call log, the metrics, its trace and the agent's health. */
export class AgentCallRecord {
  readonly #started = performance.now();
  readonly #use: Use;
  #isLogged = false;
  #isPrivate = false;
  /** The secrets that the agent was sent. */
  secrets: string[] = [];
  trace?: AgentCallTrace;

  constructor(
    private readonly hub: Hub,
    private readonly call: AgentCall,
    private readonly method: string,
    private readonly client: string | undefined,
  ) {
    const { caller, agent } = call;
    const basis = basisOf(hub.store, agent, caller.userId);
    basis.then(
      ({ userId }) => {
        this.#isPrivate = userId !== undefined;
      },
      () => {},
    );
    this.#use = { owner: `${agent.id} ${caller.userId}`, caller, target: agent, basis: () => basis };
  }

  /** The agent's whole answer, already scrubbed. */
  answered(status: number, text: string): void {
    const { error } = Object(text.length <= maxErrorBytes && jsonIn(text));
    const said = isRecord(error) && typeof error.message === "string" ? error.message : undefined;
    const failure = failureOfStatus("agent", status, said ?? text);
    if (failure) {
      this.failed(failure);
      return;
    }
    this.hub.service(HealthMonitor).reached(this.#use);
    if (status < 400 && !error) this.#log("ok");
    else
      this.#log(
        "failed",
        reasonSaying(said ?? `The agent answered HTTP ${status}. ${text}`, this.secrets, this.#isPrivate),
      );
  }

  /** Passes a scrubbed body on, and records the call when that ends. */
  streaming(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    this.hub.service(HealthMonitor).reached(this.#use);
    const reader = body.getReader();
    const { signal } = this.call;
    signal.addEventListener("abort", () => this.failed(signal.reason));
    let last: Uint8Array | undefined;
    return new ReadableStream({
      pull: async (controller) => {
        const { done, value } = await reader.read().catch((error) => {
          this.failed(error instanceof Failure ? error : new UpstreamFailure("The agent's answer broke off."));
          throw error;
        });
        if (!done) {
          if (value.length > 2) last = value;
          return controller.enqueue(value);
        }
        // A JSON-RPC error comes with HTTP 200, as the body or as the last event of a stream.
        const end = last && last.length <= maxErrorBytes ? new TextDecoder().decode(last).trim() : "";
        this.answered(200, end.startsWith("{") ? end : (end.split(/^data:/m).at(-1) ?? ""));
        controller.close();
      },
      cancel: (reason) => reader.cancel(reason),
    });
  }

  failed(error: unknown): void {
    if (this.#isLogged) return;
    const { aborted, reason } = this.call.signal;
    if (aborted && reason.code !== "timeout") {
      this.#log("cancelled", reasonOf(reason));
      return;
    }
    const failure =
      mayNameAddress(error) && !(error instanceof UpstreamFailure)
        ? new UpstreamFailure("The agent could not be reached.", { evidence: error.message })
        : error;
    this.hub.service(HealthMonitor).failed(this.#use, failure);
    this.#log("failed", { ...reasonOf(failure), isPrivate: this.#isPrivate });
  }

  #log(outcome: CallOutcome, reason?: Reason): void {
    if (this.#isLogged) return;
    this.#isLogged = true;
    this.trace?.end(outcome);
    const durationMs = performance.now() - this.#started;
    this.hub
      .service(CallLog)
      .add({ use: this.#use, tool: this.method, client: this.client, durationMs, outcome, reason });
  }
}

/** Only those who may see an agent's settings may see its address. */
export function mayNameAddress(error: unknown): error is Failure {
  const codes = ["network_error", "timeout", "permission_denied", "upstream_failed"];
  return error instanceof Failure && codes.includes(error.code);
}

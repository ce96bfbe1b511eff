import type { Guardrail } from "../../../api/guardrail.ts";
import { Threads } from "../../../children/threads.ts";
import { LoopShare } from "../../../children/turns.ts";
import { messageOf } from "../../../diagnostics/failure.ts";
import { Json } from "../../../mcp/json.ts";
import { parseLongJson, shortLength } from "../../../mcp/long-json.ts";
import type { StoredGuardrail } from "../../registry/guardrails.ts";
import type { CallContext } from "../steps/step.ts";
import { askChecker } from "./checker.ts";
import { fitToOutputSchema } from "./output-schema.ts";
import { performScan, type Scan, type ScanTask, type Search, scan } from "./scan.ts";

/** `arguments` is all that goes to the server, and `result` all that comes from it. */
export type Stage = "arguments" | "result";

/** Ends a call. The message goes in the call log, so it quotes no content. A checker's own words go in `remark`. */
export class Blocked extends Error {
  constructor(
    readonly rule: string,
    message: string,
    readonly remark?: string,
  ) {
    super(message);
  }
}

const threads = new Threads<ScanTask, Scan>(new URL("./scan-thread.ts", import.meta.url));
const share = new LoopShare();
const longestOnLoop = 16 * 1024;
const logLevels = { info: "info", warning: "warn", error: "error" } as const;

/** Applies a server's guardrails to the parts of one call, and adds their verdicts to it. */
export class Inspection {
  readonly #builtIn: Guardrail[] = [];
  readonly #webhook?: StoredGuardrail;

  constructor(
    private readonly context: CallContext,
    private readonly method: string,
  ) {
    for (const guardrail of context.binding.server.guardrails ?? []) {
      if (guardrail.settings.validator === "webhook") this.#webhook = guardrail;
      else this.#builtIn.push(guardrail.settings);
    }
  }

  /** What may be sent in place of `body`. Throws `Blocked` if nothing may. */
  async check(stage: Stage, body: Json): Promise<Json> {
    // `requestState` is the server's own opaque state, often signed, so it must come back unchanged.
    const requestState = body.get("requestState");
    const isOpaque = requestState?.text[0] === '"';
    const given = isOpaque ? body.with({ requestState: undefined }) : body;
    let passed = given;
    if (this.#builtIn.length > 0) {
      const found = await this.#scan(stage, passed, this.#builtIn);
      this.#enforce(stage, found);
      if (found.text) passed = await parsed(found.text);
    }
    // Last, so that the checker is not sent what the others redact.
    if (this.#webhook) passed = await this.#checkWithWebhook(stage, passed, this.#webhook);
    if (passed !== given && stage === "result") passed = await this.#fitToSchema(given, passed);
    return isOpaque ? passed.with({ requestState }) : passed;
  }

  /** A notification cannot wait for a thread or a checker. Undefined if it is to be dropped. */
  checkNotification(params: Json): Json | undefined {
    if (this.#builtIn.length === 0) return params;
    if (params.text.length > shortLength)
      return this.#builtIn.every(({ action }) => action === "log") ? params : undefined;
    const { kinds, text, isUnredactable } = scan(params.text, this.#builtIn);
    let isDropped = isUnredactable;
    for (const [index, guardrail] of this.#builtIn.entries()) {
      if (!kinds[index]?.length) continue;
      this.#addVerdict("result", guardrail, kinds[index]);
      isDropped ||= guardrail.action === "block";
    }
    return isDropped ? undefined : text ? new Json(text) : params;
  }

  /**
   * Scans on the event loop if the text is short, and otherwise on a thread. With no `searches`, it removes duplicate
   * keys.
   */
  async #scan(stage: Stage, { text }: Json, searches?: Search[]): Promise<Scan> {
    const quick = (): Scan => (searches ? scan(text, searches) : performScan({ json: text, searches: "" }));
    try {
      return (
        (text.length <= longestOnLoop && share.run(quick)) ||
        (await threads.run(
          this.context.binding.caller.userId,
          { json: text, searches: searches ? JSON.stringify(searches) : "" },
          10_000 + text.length / 500,
        ))
      );
    } catch (error) {
      throw this.#couldNotCheck(stage, searches?.[0]?.validator ?? "webhook", error);
    }
  }

  #enforce(stage: Stage, { kinds, isUnredactable }: Scan): void {
    const broken = this.#builtIn.flatMap((guardrail, index) =>
      kinds[index]?.length ? [{ ...guardrail, found: kinds[index] }] : [],
    );
    const blocking = broken.find(({ action }) => action === "block" || (action === "redact" && isUnredactable));
    if (blocking) {
      const where = blocking.action === "redact" ? " where it cannot be redacted, such as in a key" : "";
      throw blocked(stage, blocking, `it found ${blocking.found.join(", ")}${where}`);
    }
    for (const guardrail of broken) this.#addVerdict(stage, guardrail, guardrail.found);
  }

  async #checkWithWebhook(stage: Stage, given: Json, webhook: StoredGuardrail): Promise<Json> {
    const { settings } = webhook;
    // Parsers disagree on duplicate keys, so remove them: the checker and the receiver must read the same message.
    const { text = given.text } = await this.#scan(stage, given);
    const content = text === given.text ? given : await parsed(text);
    const { allow, reason, redact } = await askChecker(this.context, webhook, {
      method: this.method,
      stage,
      content,
    }).catch((error) => {
      throw this.#couldNotCheck(stage, "webhook", error);
    });
    if (allow) return content;
    let passed = content;
    if (settings.action !== "log") {
      const texts = [...new Set(settings.action === "redact" ? redact : [])];
      const found = texts.length > 0 ? await this.#scan(stage, content, [{ ...settings, texts }]) : undefined;
      if (!found?.text || found.isUnredactable || found.kinds[0]?.length !== texts.length) {
        throw blocked(stage, settings, "its checker did not allow it", reason?.slice(0, 500));
      }
      passed = await parsed(found.text);
    }
    this.#addVerdict(stage, settings, ["something that its checker does not allow"]);
    return passed;
  }

  async #fitToSchema(original: Json, body: Json): Promise<Json> {
    const { verdicts } = this.context;
    const redacting = verdicts.findLast(({ verdict }) => verdict === "redacted");
    if (!redacting) return body;
    // A modern task carries the tool's result inside its own.
    const [before, after] = [original.get("result"), body.get("result")];
    const isInTask = this.method.startsWith("tasks/") && before && after;
    const result = await fitToOutputSchema(this.context, isInTask ? before : original, isInTask ? after : body);
    if (result) return isInTask ? body.with({ result }) : result;
    verdicts.splice(verdicts.indexOf(redacting), 1);
    throw blocked("result", { validator: redacting.rule }, "once redacted, it would not fit the tool's output schema");
  }

  #addVerdict(stage: Stage, { validator: rule, action, severity = "info" }: Guardrail, kinds: string[]): void {
    const { hub, binding, tool, verdicts } = this.context;
    const verdict = action === "log" ? "logged" : "redacted";
    if (verdicts.some((other) => other.rule === rule && other.verdict === verdict)) return;
    verdicts.push({ rule, verdict });
    if (action !== "log") return;
    const call = `${JSON.stringify(tool?.slice(0, 200) ?? this.method)} on '${binding.server.slug}'`;
    hub.log[logLevels[severity]](
      `The ${rule} guardrail found ${kinds.join(", ")} in the ${stage} of ${call}, by ${binding.caller.userName}.`,
    );
  }

  /** The cause may name an address, so only the hub's log has it. */
  #couldNotCheck(stage: Stage, validator: string, cause: unknown): Blocked {
    const { hub, binding } = this.context;
    hub.log.warn(`The ${validator} guardrail of '${binding.server.slug}' could not check a call: ${messageOf(cause)}`);
    const advice = "Try again later, or ask an admin to see the hub's log.";
    return new Blocked(
      validator,
      `The ${validator} guardrail could not check the ${stage}, and so blocked ${whatWasBlocked[stage]}. ${advice}`,
    );
  }
}

const whatWasBlocked = { arguments: "the call", result: "it, though the call has run" };

const adviceByStage = {
  arguments: "Nothing of this reached the server. Leave that out, or ask an editor about the guardrail.",
  result: "The call has run, so do not repeat it. Ask for less, or ask an editor about the guardrail.",
};

function blocked(stage: Stage, by: { validator: string; reason?: string }, why: string, remark?: string): Blocked {
  const reason = by.reason ? `${by.reason.replace(/[^.!?]$/, "$&.")} ` : "";
  return new Blocked(
    by.validator,
    `${reason}The ${by.validator} guardrail blocked the ${stage}: ${why}. ${adviceByStage[stage]}`,
    remark,
  );
}

function parsed(text: string): Json | Promise<Json> {
  return text.length > shortLength ? parseLongJson(text, { nesting: Infinity, isRelayed: true }) : new Json(text);
}

import { Failure } from "../diagnostics/failure.ts";
import { asJson } from "../formats/json.ts";
import type { Command, Outcome } from "./command.ts";
import { type Envelope, type FailureEnvelope, notesOf, successEnvelope } from "./envelope.ts";
import type { Filter } from "./filter.ts";
import type { Format, Globals, KeyCase } from "./globals.ts";
import { pascalCase, pascalKeys } from "./key-case.ts";
import { escapeControls, type Stream, screenOf, write } from "./terminal.ts";

/** Set by `mcp serve` for its children. */
export const briefVariable = "UIP_BRIEF_OUTPUT";

/** Prints a command's outcome with the chosen format, filter and key case. */
export class Printer {
  #format: Format;
  #keyCase: KeyCase = "camel";
  #filter: Filter | undefined;
  #failureStream: Stream = "stdout";

  /** Usable at once, so that a failure to read the settings can be printed too. */
  constructor(readonly globals: Globals) {
    this.#format = globals.output ?? "json";
  }

  async configure(format: Format, keyCase: KeyCase): Promise<void> {
    this.#format = format;
    this.#keyCase = keyCase;
    const source = this.globals["output-filter"];
    if (source !== undefined) this.#filter = (await import("./filter.ts")).compileFilter(source, keyCase);
  }

  async success(whole: Outcome, { code, effect }: Pick<Command, "code" | "effect">): Promise<void> {
    const isBrief = process.env[briefVariable] && !this.#filter && !this.globals.output;
    const outcome = isBrief ? { ...whole, ...whole.brief } : whole;
    const { text, verbatim } = outcome;
    const wantsData = this.#filter || this.globals.output === "json" || this.globals.output === "yaml";
    if (text !== undefined && (outcome.data === undefined || !wantsData)) return write("stdout", text);

    let { data, columns } = outcome;
    // A filter sees the same data in every format.
    if (!this.#filter && verbatim !== true && (this.#format === "table" || this.#format === "markdown")) {
      data = (await import("./output/index.ts")).withLabels(data, outcome.labels);
    }
    if (this.#keyCase === "pascal" && verbatim !== true) {
      data = pascalKeys(asJson(data), verbatim);
      columns = columns?.map(pascalCase);
    }
    if (this.#filter) {
      data = filtered(asJson(data), this.#filter, effect !== "reads" && outcome.code !== "DryRun");
      columns = undefined;
    }
    const envelope = successEnvelope(code, { ...outcome, data });
    this.sendFailuresToStderr();
    await this.#print(envelope, "stdout", columns);
    if (this.#format === "plain")
      for (const note of notesOf(envelope)) await write("stderr", `${escapeControls(note)}\n`);
  }

  failure(envelope: FailureEnvelope): Promise<void> {
    return this.#print(envelope, this.#failureStream).catch(() => this.#print(envelope, "stderr"));
  }

  /** For when stdout has had its one envelope, or carries something else. */
  sendFailuresToStderr(): void {
    this.#failureStream = "stderr";
  }

  async #print(envelope: Envelope, stream: Stream, columns?: string[]): Promise<void> {
    if (this.#format === "json") return write(stream, `${escapeControls(JSON.stringify(envelope, null, 2))}\n`);
    const { render } = await import("./output/index.ts");
    await write(stream, await render(envelope, this.#format, { screen: screenOf(stream), columns }));
  }
}

/** If the filter fails after a write, the failure carries the result: a new token, say, is shown only once. */
function filtered(data: unknown, filter: Filter, tookEffect: boolean): unknown {
  try {
    return filter(data);
  } catch (error) {
    if (!(error instanceof Failure && tookEffect)) throw error;
    const message = `${error.message} The command itself succeeded: its whole result is in Data.`;
    throw new Failure(error.code, message, { ...error.details, data });
  }
}

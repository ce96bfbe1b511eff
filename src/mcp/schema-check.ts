import { dereference, format, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import { didYouMean } from "../diagnostics/spelling.ts";
import { type Matcher, matcherFor, NeedsThread } from "./patterns.ts";

const maxProblems = 10;
const maxProblemLength = 400;
/** The validator compares every pair of items, so longer lists are not checked for repeats. */
const maxUniqueItems = 1000;

/** What a check may take on the event loop. */
const onLoop = { characters: 50_000, uniqueItems: 100, ms: 20 };

/** A schema and a value, as JSON. That turns JSON.rawJSON values into numbers, which the validator can judge. */
export interface Check {
  schema: string;
  value: string;
  /** MCP clients hold a result to its `format`s, which are otherwise only hints. */
  checksFormats?: boolean;
}

/** Keywords whose error only announces the errors that follow it. */
const headings = new Set([
  ...["$ref", "$recursiveRef", "allOf", "if", "dependentSchemas", "items", "prefixItems", "additionalItems"],
  ...["properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "unevaluatedItems"],
]);

/** Preparing a schema takes longer than most checks do. Threads prepare it anew, since their checks may change it. */
const preparedOnLoop = new Map<string, PreparedSchema>();
const maxPrepared = 100;

/** The ways in which a value does not fit a schema. On the event loop, throws `NeedsThread` rather than take long. */
export function problemsOf(check: Check, isOnLoop: boolean): string[] {
  if (isOnLoop && check.schema.length + check.value.length > onLoop.characters) throw new NeedsThread();
  const prepared = isOnLoop ? remembered(check) : new PreparedSchema(check, false);
  const specific = prepared.errorsIn(check.value).filter(({ keyword }) => !headings.has(keyword));
  const problems = new Set(specific.slice(0, maxProblems).map((error) => describe(error, prepared.propertyNames)));
  return specific.length > maxProblems ? [...problems, `…and ${specific.length - maxProblems} more.`] : [...problems];
}

function remembered(check: Check): PreparedSchema {
  if (preparedOnLoop.size > maxPrepared) preparedOnLoop.clear();
  const key = check.checksFormats ? `formats ${check.schema}` : check.schema;
  return preparedOnLoop.getOrInsertComputed(key, () => new PreparedSchema(check, true));
}

/** A schema, changed so that a check of it can be stopped: references can make the steps exponential. */
class PreparedSchema {
  readonly #schema: Schema;
  readonly #lookup: Record<string, Schema | boolean>;
  readonly #matchers: Record<string, Matcher> = {};
  readonly #nameMatchers = new Map<string, Matcher>();
  readonly #uniqueLists: Schema[] = [];
  /** The steps and time that the current check has left. */
  #budget = { steps: 0, deadline: 0 };

  constructor(
    { schema, checksFormats = false }: Check,
    private readonly isOnLoop: boolean,
  ) {
    this.#schema = JSON.parse(schema);
    this.#lookup = dereference(this.#schema);
    for (const part of new Set(Object.values(this.#lookup))) {
      if (typeof part !== "boolean") this.#prepare(part, checksFormats);
    }
  }

  get propertyNames(): string[] {
    return Object.keys(this.#schema.properties ?? {});
  }

  errorsIn(json: string): OutputUnit[] {
    let values = 0;
    let longestList = 0;
    const instance: unknown = JSON.parse(json, (_, value: unknown) => {
      values++;
      if (Array.isArray(value)) longestList = Math.max(longestList, value.length);
      return value;
    });
    for (const list of this.#uniqueLists) {
      if (this.isOnLoop && longestList > onLoop.uniqueItems) throw new NeedsThread();
      if (longestList > maxUniqueItems) delete list.uniqueItems;
    }
    const ms = this.isOnLoop ? onLoop.ms : 2000 + values / 100;
    this.#budget = { steps: 100_000 + 50 * values, deadline: performance.now() + ms };
    Object.assign(format, this.#matchers);
    try {
      using _names = this.#nameMatchers.size > 0 ? replaceRegExp(this.#nameMatchers) : undefined;
      return validate(instance, this.#schema, "2020-12", this.#lookup, false).errors;
    } finally {
      for (const name in this.#matchers) delete format[name];
    }
  }

  #prepare(part: Schema, checksFormats: boolean): void {
    if (typeof part.format === "string") {
      // The validator's own patterns for formats backtrack.
      if (checksFormats && this.isOnLoop) throw new NeedsThread();
      if (checksFormats && part.pattern) part.allOf = [...(part.allOf ?? []), { format: part.format }];
      if (!checksFormats) delete part.format;
    }
    if (typeof part.pattern === "string") {
      // A format is the validator's only way to let us do the matching.
      part.format = `pattern ${part.pattern}`;
      this.#matchers[part.format] = this.#timed(part.pattern);
      delete part.pattern;
    }
    for (const pattern in part.patternProperties) this.#nameMatchers.set(pattern, this.#timed(pattern));
    if (part.uniqueItems === true) this.#uniqueLists.push(part);
    // The validator reads `type` once for each step, and has no other hook.
    const { type } = part;
    Object.defineProperty(part, "type", {
      get: () => {
        this.#step();
        return type;
      },
    });
  }

  /** A matcher that checks the deadline, since one step may try many slow patterns. */
  #timed(pattern: string): Matcher {
    const matches = matcherFor(pattern, this.isOnLoop);
    return (text) => {
      if (performance.now() > this.#budget.deadline) this.#step();
      return matches(text);
    };
  }

  #step(): void {
    if (this.#budget.steps-- >= 0 && performance.now() <= this.#budget.deadline) return;
    throw this.isOnLoop ? new NeedsThread() : new Error("it takes too long.");
  }
}

/**
 * For `patternProperties` the validator calls `new RegExp(pattern, "u").test(name)`, and has no hook. It is synchronous,
 * so no other code meets the replacement.
 */
function replaceRegExp(matchers: Map<string, Matcher>): Disposable {
  const native = RegExp;
  globalThis.RegExp = new Proxy(native, {
    construct(_, [pattern, flags]) {
      const test = matchers.get(pattern);
      return test ? { test } : new native(pattern, flags);
    },
  });
  return { [Symbol.dispose]: () => void Object.assign(globalThis, { RegExp: native }) };
}

function describe({ keyword, instanceLocation, error }: OutputUnit, known: string[]): string {
  const path = instanceLocation
    .split("/")
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  const missing = keyword === "required" ? /"(.*)"/s.exec(error)?.[1] : undefined;
  const place = (missing === undefined ? path : [...path, missing]).join(".") || "arguments";

  let problem = error
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.*)\.$/, "must be of type $2, not $1.")
    .replace(/^Instance does not match any of/, "must be one of")
    .replace(/^Instance does not match any subschemas/, "fits none of its allowed forms")
    .replace(/^String does not match format "pattern (.*)"\.$/s, "must match the pattern $1")
    .replace(/^Instance /, "");
  if (missing !== undefined) problem = "is required.";
  if (keyword === "false") {
    problem =
      path.length === 1 ? `is not an argument of this tool.${didYouMean(place, known)}` : "is not allowed here.";
  }
  return `${place}: ${problem}`.slice(0, maxProblemLength);
}

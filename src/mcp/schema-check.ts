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

/** The ways in which a value does not fit a schema. On the event loop, throws `NeedsThread` rather than take long. */
export function problemsOf(check: Check, isOnLoop: boolean): string[] {
  if (isOnLoop && check.schema.length + check.value.length > onLoop.characters) throw new NeedsThread();
  const schema: Schema = JSON.parse(check.schema);
  const errors = errorsOf(schema, check, isOnLoop);
  const known = Object.keys(schema.properties ?? {});
  const specific = errors.filter(({ keyword }) => !headings.has(keyword));
  const problems = new Set(specific.slice(0, maxProblems).map((error) => describe(error, known)));
  return specific.length > maxProblems ? [...problems, `…and ${specific.length - maxProblems} more.`] : [...problems];
}

function errorsOf(schema: Schema, { value: json, checksFormats }: Check, isOnLoop: boolean): OutputUnit[] {
  let values = 0;
  let longestList = 0;
  const instance: unknown = JSON.parse(json, (_, value: unknown) => {
    values++;
    if (Array.isArray(value)) longestList = Math.max(longestList, value.length);
    return value;
  });

  // References can make the steps exponential, and a pattern can make each one slow.
  let steps = 100_000 + 50 * values;
  const deadline = performance.now() + (isOnLoop ? onLoop.ms : 2000 + values / 100);
  const step = (): void => {
    if (steps-- >= 0 && performance.now() <= deadline) return;
    throw isOnLoop ? new NeedsThread() : new Error("it takes too long.");
  };
  const timed = (pattern: string): Matcher => {
    const matches = matcherFor(pattern, isOnLoop);
    return (text) => {
      if (performance.now() > deadline) step();
      return matches(text);
    };
  };
  const lookup = dereference(schema);
  const matchers: Record<string, Matcher> = {};
  const nameMatchers = new Map<string, Matcher>();
  for (const part of new Set(Object.values(lookup))) {
    if (typeof part === "boolean") continue;
    if (typeof part.format === "string") {
      // The validator's own patterns for formats backtrack.
      if (checksFormats && isOnLoop) throw new NeedsThread();
      if (checksFormats && part.pattern) part.allOf = [...(part.allOf ?? []), { format: part.format }];
      if (!checksFormats) delete part.format;
    }
    if (typeof part.pattern === "string") {
      // A format is the validator's only way to let us do the matching.
      part.format = `pattern ${part.pattern}`;
      matchers[part.format] = timed(part.pattern);
      delete part.pattern;
    }
    for (const pattern in part.patternProperties) nameMatchers.set(pattern, timed(pattern));
    if (isOnLoop && longestList > onLoop.uniqueItems && part.uniqueItems === true) throw new NeedsThread();
    if (longestList > maxUniqueItems && part.uniqueItems === true) delete part.uniqueItems;
    // The validator reads `type` once for each step, and has no other hook.
    const { type } = part;
    Object.defineProperty(part, "type", {
      get: () => {
        step();
        return type;
      },
    });
  }
  Object.assign(format, matchers);
  try {
    using _names = nameMatchers.size > 0 ? replaceRegExp(nameMatchers) : undefined;
    return validate(instance, schema, "2020-12", lookup, false).errors;
  } finally {
    for (const name in matchers) delete format[name];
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

import { dereference, format, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import type { RE2JS } from "re2js";
import { messageOf } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";

const maxProblems = 10;
const maxProblemLength = 400;
/** The validator compares every pair of items, so longer lists are not checked for repeats. */
const maxUniqueItems = 1000;

/** Keywords whose error only announces the errors that follow it. */
const headings = new Set([
  ...["$ref", "$recursiveRef", "allOf", "if", "dependentSchemas", "items", "prefixItems", "additionalItems"],
  ...["properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "unevaluatedItems"],
]);

/**
 * What is wrong with a tool's arguments, worded so that a model can correct itself; empty when they fit the schema.
 * As in JSON Schema 2020-12, `format` is a hint and is not checked. Nothing is fetched for a `$ref`.
 */
export function checkArguments(schema: Record<string, unknown>, args: Record<string, unknown>): string[] {
  let errors: OutputUnit[];
  try {
    errors = errorsOf(JSON.parse(JSON.stringify(schema)), args);
  } catch (error) {
    return [`The arguments cannot be checked against the tool's schema: ${messageOf(error).split("\n")[0]}`];
  }
  const known = Object.keys(schema.properties ?? {});
  const specific = errors.filter(({ keyword }) => !headings.has(keyword));
  const problems = new Set(specific.slice(0, maxProblems).map((error) => describe(error, known)));
  return specific.length > maxProblems ? [...problems, `…and ${specific.length - maxProblems} more.`] : [...problems];
}

function errorsOf(schema: Schema, args: Record<string, unknown>): OutputUnit[] {
  let values = 0;
  let longestList = 0;
  // The round trip turns JSON.rawJSON values into numbers, which is what the validator can judge.
  const instance: unknown = JSON.parse(JSON.stringify(args), (_, value: unknown) => {
    values++;
    if (Array.isArray(value)) longestList = Math.max(longestList, value.length);
    return value;
  });

  // References can make the steps exponential, and a pattern can make each one slow.
  let steps = 100_000 + 50 * values;
  const deadline = performance.now() + 2000 + values / 100;
  const lookup = dereference(schema);
  const matchers: Record<string, (text: string) => boolean> = {};
  for (const part of new Set(Object.values(lookup))) {
    if (typeof part === "boolean") continue;
    if (typeof part.format === "string") delete part.format;
    if (typeof part.pattern === "string") {
      // A format is the validator's only way to let us do the matching.
      part.format = `pattern ${part.pattern}`;
      matchers[part.format] = matcherFor(part.pattern);
      delete part.pattern;
    }
    if (longestList > maxUniqueItems && part.uniqueItems === true) delete part.uniqueItems;
    // The validator reads `type` once for each step, and has no other hook.
    const { type } = part;
    Object.defineProperty(part, "type", {
      get: () => {
        if (steps-- < 0 || performance.now() > deadline) throw new Error("it takes too long.");
        return type;
      },
    });
  }
  Object.assign(format, matchers);
  try {
    return validate(instance, schema, "2020-12", lookup, false).errors;
  } finally {
    for (const name in matchers) delete format[name];
  }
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

// JavaScript's matcher backtracks and cannot be interrupted: `[a-z]+@x` takes it seconds on 100 KB, and `^(a+)+$` on
// 50 characters. RE2 takes linear time, but is slow to load and has no look-around or back-references.

const repeatsGroup = /\)[*+{]/;
const shortText = 200;
const longestBacktracked = 10_000;

/** Tests text against a JSON Schema `pattern`. Throws where that could keep the process busy for long. */
function matcherFor(pattern: string): (text: string) => boolean {
  let linear: RE2JS | null | undefined;
  return (text) => {
    const native = new RegExp(pattern, "u");
    if (text.length <= shortText && !repeatsGroup.test(pattern)) return native.test(text);
    if (linear === undefined) linear = compileLinear(pattern);
    if (linear) return linear.test(text);
    if (text.length <= longestBacktracked) return native.test(text);
    throw new Error(`one of its patterns can be tried on at most ${longestBacktracked} characters.`);
  };
}

function compileLinear(pattern: string): RE2JS | null {
  const { RE2JS } = require("re2js") as typeof import("re2js");
  try {
    return RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch {
    return null;
  }
}

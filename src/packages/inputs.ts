import { referencedAsset } from "../api/asset-references.ts";
import type { Input } from "../api/package.ts";
import type { Pairs } from "../api/pairs.ts";
import { Failure } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";

export function refuseUnknownInputs(inputs: Input[], values: Pairs): void {
  const keys = inputs.map(({ key }) => key);
  const unknown = Object.keys(values).find((key) => !keys.includes(key));
  if (unknown === undefined) return;
  throw new Failure("invalid_argument", `The server has no setting '${unknown}'.${didYouMean(unknown, keys)}`, {
    instructions: keys.length > 0 ? `It has: ${keys.join(", ")}.` : "It asks for none. Give variables with --env.",
  });
}

/** Throws one Failure that names every missing input, or else the first bad one. It never quotes a value. */
export function checkInputs(inputs: Input[], values: Pairs): void {
  const missing = inputs.filter((input) => input.required && !valueFor(input, values));
  if (missing.length > 0) {
    const described = missing.map(({ key, description }) => (description ? `${key} (${description})` : key));
    const flags = missing.map(({ key, sensitive }) => `--set ${key}=${sensitive ? "env.NAME" : "VALUE"}`);
    throw new Failure("invalid_argument", `The server needs ${described.join(", ")}.`, {
      reason: "MissingInput",
      instructions: `Add ${flags.join(" ")}.`,
      data: { inputs },
    });
  }
  for (const input of inputs) {
    const given = Object.hasOwn(values, input.key) ? values[input.key] : undefined;
    const problem = given && !referencedAsset(given) && itemsOf(input, given).find((item) => whyBad(input, item));
    if (problem) throw new Failure("invalid_argument", `The setting ${input.key} ${whyBad(input, problem)}.`);
  }
}

export function valueFor(input: Input, values: Pairs): string | undefined {
  return (Object.hasOwn(values, input.key) && values[input.key]) || input.default;
}

export function itemsOf({ multiple }: Input, value: string | undefined): string[] {
  return (multiple ? (value ?? "").split(/\r?\n/) : [value ?? ""]).filter(Boolean);
}

function whyBad({ type, choices, min = -Infinity, max = Infinity }: Input, item: string): string | undefined {
  if (choices?.length && !choices.includes(item)) return `must be one of ${choices.join(", ")}`;
  if (type === "boolean" && !/^(?:true|false)$/.test(item)) return "must be true or false";
  if (type !== "number") return undefined;
  if (!/^-?\d+(?:\.\d+)?$/.test(item)) return "must be a number";
  if (Number(item) < min) return `must be at least ${min}`;
  return Number(item) > max ? `must be at most ${max}` : undefined;
}

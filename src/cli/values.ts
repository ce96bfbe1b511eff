import type { Flag, Flags } from "../api/flags.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import type { Place } from "./tree.ts";
import { misuse, tooManyArguments } from "./usage-errors.ts";

/** Checks a word against its declaration. `label` is what messages call it. */
export function convert(
  text: string,
  flag: Omit<Flag, "description">,
  label: string,
  place: Pick<Place, "words">,
): string | number | boolean {
  const options = flag.type === "boolean" ? ["true", "false"] : flag.options;
  if (options && !options.includes(text)) {
    const problem = `${label} must be one of ${options.join(", ")}, not '${text}'`;
    throw misuse(place, problem, { hint: didYouMean(text, options) });
  }
  if (flag.type === "boolean") return text === "true";
  if (flag.type !== "integer") return text;

  const { min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER } = flag;
  const number = /^-?\d+$/.test(text) ? Number(text) : Number.NaN;
  if (number >= min && number <= max) return number;
  const range = `${flag.min === undefined ? "" : ` from ${min}`}${flag.max === undefined ? "" : ` up to ${max}`}`;
  throw misuse(place, `${label} must be a whole number${range}, not '${text}'`);
}

/** Adds positionals and defaults to the options that were read, and demands what is required. */
export function complete(args: Record<string, unknown>, positionals: string[], declared: Flags, place: Place): void {
  const left = [...positionals];
  for (const [name, flag] of Object.entries(declared)) {
    const label = flag.type === "positional" ? `argument '<${name}>'` : `option '--${name}'`;
    if (flag.type === "positional" && left.length > 0) {
      const values = left.splice(0, flag.multiple ? left.length : 1).map((text) => convert(text, flag, label, place));
      args[name] = flag.multiple ? values : values[0];
    }
    if (flag.default !== undefined) args[name] ??= flag.multiple ? [flag.default] : flag.default;
    if (flag.required && args[name] === undefined) {
      throw misuse(place, `missing required ${label}`, { reason: "MissingInput" });
    }
  }
  if (left.length > 0) throw tooManyArguments(place, positionals.length - left.length, positionals.length);
}

import { didYouMean } from "../diagnostics/spelling.ts";
import type { Arg } from "./command.ts";
import { argsOf, type CommandPath } from "./tree.ts";
import { tooManyArguments, usageError } from "./usage-errors.ts";

/** Checks a word against its declaration, and gives it its type. `label` is what messages call it. */
export function parseValue(
  text: string,
  arg: Pick<Arg, "type" | "options" | "integer">,
  label: string,
  path: Pick<CommandPath, "words">,
): string | number | boolean {
  const options = arg.type === "boolean" ? ["true", "false"] : arg.options;
  if (options && !options.includes(text)) {
    const problem = `${label} must be one of ${options.join(", ")}, not '${text}'`;
    throw usageError(path, problem, { hint: didYouMean(text, options) });
  }
  if (arg.type === "boolean") return text === "true";
  if (!arg.integer) return text;

  const { min, max } = arg.integer;
  const number = /^-?\d+$/.test(text) ? Number(text) : Number.NaN;
  if (number >= (min ?? Number.MIN_SAFE_INTEGER) && number <= (max ?? Number.MAX_SAFE_INTEGER)) return number;
  const range = `${min === undefined ? "" : ` from ${min}`}${max === undefined ? "" : ` up to ${max}`}`;
  throw usageError(path, `${label} must be a whole number${range}, not '${text}'`);
}

/** Adds positionals and defaults to the options that were read. Throws if a required one is missing. */
export function fillArguments(values: Record<string, unknown>, positionals: string[], path: CommandPath): void {
  const left = [...positionals];
  for (const [name, arg] of Object.entries(argsOf(path.node))) {
    const label = arg.type === "positional" ? `argument '<${name}>'` : `option '--${name}'`;
    const words = arg.type === "positional" ? left.splice(0, arg.multiple ? left.length : 1) : [];
    if (words.length === 0 && arg.default !== undefined) words.push(String(arg.default));
    const parsed = words.map((word) => parseValue(word, arg, label, path));
    if (parsed.length > 0) values[name] ??= arg.multiple ? parsed : parsed[0];
    if (arg.required && values[name] === undefined) {
      throw usageError(path, `missing required ${label}`, { reason: "MissingInput" });
    }
  }
  if (left.length > 0) throw tooManyArguments(path, positionals.length - left.length, positionals.length);
}

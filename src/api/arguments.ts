import * as v from "valibot";
import { scalarText } from "../formats/json.ts";

// The API sends a child's arguments as one string. Quotes work as in a shell, but a backslash is literal,
// so that Windows paths need no escaping.

export function joinArguments(args: string[]): string {
  return args.map(quote).join(" ");
}

/** Undefined if a quote is left open. */
export function splitArguments(line: string): string[] | undefined {
  const args: string[] = [];
  let end = -1;
  for (const { 0: piece, index } of line.matchAll(/"[^"]*"|'[^']*'|[^\s"']+|["']/g)) {
    if (piece === '"' || piece === "'") return undefined;
    const content = /^["']/.test(piece) ? piece.slice(1, -1) : piece;
    args.push(index === end ? args.pop() + content : content);
    end = index + piece.length;
  }
  return args;
}

export function needsQuotes(argument: string): boolean {
  return argument === "" || /[\s"']/.test(argument);
}

/** Accepts numbers and booleans too: a port is often written with no quotes. */
const word = v.pipe(
  v.unknown(),
  v.metadata({ type: ["string", "number", "boolean"] }),
  v.transform(scalarText),
  v.string(),
);

export const argumentsSchema: v.GenericSchema<string | string[], string[]> = v.pipe(
  v.union([v.string(), v.array(word as v.GenericSchema<string>)], "must be a string, or an array of strings."),
  v.rawTransform(({ dataset: { value }, addIssue, NEVER }) => {
    const args = typeof value === "string" ? splitArguments(value) : value;
    if (args && !args.some((argument) => argument.includes("\0"))) return args;
    addIssue({ message: args ? "must not hold a NUL character." : "has a quote that is never closed." });
    return NEVER;
  }),
);

function quote(argument: string): string {
  if (!needsQuotes(argument)) return argument;
  if (argument.includes('"') && !argument.includes("'")) return `'${argument}'`;
  return `"${argument.replaceAll('"', `"'"'"`)}"`;
}

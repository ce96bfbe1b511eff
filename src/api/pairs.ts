import * as v from "valibot";
import { parseExactly, scalarText } from "../formats/json.ts";
import { textOrObject } from "./schema.ts";

/** Headers or environment variables. */
export type Pairs = Record<string, string>;

export interface PairSyntax {
  noun: string;
  /** Between name and value in the lines that UiPath's service stores. */
  separator: ":" | "=";
  namePattern: RegExp;
  /** What a value cannot hold, and how to say so. */
  forbidden: [RegExp, string];
  ignoresCase: boolean;
}

export const headerSyntax: PairSyntax = {
  noun: "header",
  separator: ":",
  namePattern: /^[\w!#$%&'*+.^`|~-]+$/,
  forbidden: [/[^\t\x20-\x7e\xa0-\xff]/, "a line break or a character that HTTP cannot carry"],
  ignoresCase: true,
};

export const variableSyntax: PairSyntax = {
  noun: "variable",
  separator: "=",
  namePattern: /^[\w.()-]+$/,
  forbidden: [/\0/, "a NUL character"],
  ignoresCase: false,
};

export const headersSchema = pairsSchema(headerSyntax);
export const variablesSchema = pairsSchema(variableSyntax);

type WrittenPairs = string | Record<string, unknown>;

function pairsSchema(syntax: PairSyntax): v.GenericSchema<WrittenPairs, Pairs> {
  return v.pipe(
    textOrObject(`must be an object of text values, that object in a string, or Name${syntax.separator}Value lines.`),
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      const entries = entriesOf(dataset.value, syntax);
      const message = typeof entries === "string" ? entries : problemWithPairs(entries, syntax);
      if (message === undefined) return Object.fromEntries(entries as [string, string][]);
      addIssue({ message });
      return NEVER;
    }),
  );
}

export function toLines(pairs: Pairs, { separator }: PairSyntax): string {
  return Object.entries(pairs)
    .map(([name, value]) => `${name}${separator}${value}`)
    .join("\n");
}

/** Names the first pair that cannot be used, without showing a value. */
export function problemWithPairs(entries: [string, string][], syntax: PairSyntax): string | undefined {
  const seen = new Set<string>();
  for (const [index, [name, value]] of entries.entries()) {
    if (!syntax.namePattern.test(name)) return `${syntax.noun} ${index + 1} has no valid name.`;
    const key = syntax.ignoresCase ? name.toLowerCase() : name;
    if (seen.has(key)) return `${name} is given twice.`;
    if (syntax.forbidden[0].test(value)) return `the value of ${name} holds ${syntax.forbidden[1]}.`;
    seen.add(key);
  }
  return undefined;
}

/** Splits `Name=Value` at its first separator; a header may also be written `Name: Value`. */
export function splitPair(pair: string, syntax: PairSyntax): [string, string] | undefined {
  const at = pair.search(syntax.separator === ":" ? /[:=]/ : /=/);
  if (at < 0) return undefined;
  const value = pair.slice(at + 1);
  return [pair.slice(0, at).trim(), syntax.separator === ":" ? value.trim() : value];
}

/** The pairs, or what is wrong with them. */
function entriesOf(written: WrittenPairs, syntax: PairSyntax): [string, string][] | string {
  if (typeof written !== "string") return entriesIn(written);
  if (written.trimStart().startsWith("{")) {
    try {
      return entriesIn(parseExactly(written) as object);
    } catch {
      return "is not a JSON object of text values.";
    }
  }
  const entries: [string, string][] = [];
  for (const [index, line] of written.split(/\r?\n/).entries()) {
    const pair = splitPair(line, syntax);
    if (pair) entries.push(pair);
    else if (line.trim()) return `line ${index + 1} is not Name${syntax.separator}Value.`;
  }
  return entries;
}

function entriesIn(object: object): [string, string][] | string {
  const entries: [string, string][] = [];
  for (const [name, value] of Object.entries(object)) {
    const text = scalarText(value);
    if (text === undefined) return `value ${entries.length + 1} is not text.`;
    entries.push([name, text]);
  }
  return entries;
}

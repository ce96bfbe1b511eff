import { compile, type JSONValue, TreeInterpreter } from "@jmespath-community/jmespath";
import { Failure, messageOf } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import type { KeyCase } from "./globals.ts";
import { pascalCase } from "./key-case.ts";

type Expression = ReturnType<typeof compile>;

export type Filter = (data: unknown) => unknown;

/** Compiled before the command runs, so that a mistyped filter changes nothing. */
export function compileFilter(source: string, keyCase: KeyCase): Filter {
  const written = parse(source);
  return (data) => {
    const keys = keysIn(data);
    const expression = keyCase === "pascal" ? withPascalNames(written, keys) : written;
    const fields = namesIn(expression, "Field");
    const fromEnvelope = keys.has("Data")
      ? /^\s*Data\b/.test(source) && !(isRecord(data) && "Data" in data)
      : fields.includes("Data");
    const root = fromEnvelope ? { Data: data } : data;
    const result = evaluate(expression, root);

    const corrections = caseCorrections(fields, keys);
    if (fromEnvelope) corrections.delete("Data");
    if (
      corrections.size > 0 &&
      matchScore(evaluate(renamed(expression, corrections, ["Field"]), root)) > matchScore(result)
    ) {
      throw wrongCase(corrections, keyCase);
    }
    if (result instanceof Error) throw invalid(`--output-filter does not fit the data: ${result.message}`);
    return result ?? [];
  };
}

function parse(source: string): Expression {
  try {
    return compile(source, { enable_legacy_literals: true });
  } catch (error) {
    throw invalid(`--output-filter is not valid JMESPath: ${messageOf(error)}`);
  }
}

function evaluate(expression: Expression, root: unknown): unknown {
  try {
    const result: unknown = TreeInterpreter.search(expression, root as JSONValue);
    // The interpreter also finds inherited members, such as `constructor`.
    return typeof result === "function" ? null : result;
  } catch (error) {
    return new Error(messageOf(error));
  }
}

function invalid(message: string): Failure {
  return new Failure("invalid_argument", message, {
    instructions: `A filter starts at Data, as in "items[?name=='Docs'].slug". See https://jmespath.org.`,
  });
}

function wrongCase(corrections: Map<string, string>, keyCase: KeyCase): Failure {
  const names = (list: Iterable<string>): string => `'${[...list].join("', '")}'`;
  const other = keyCase === "camel" ? "pascal" : "camel";
  return new Failure(
    "invalid_argument",
    `--output-filter finds nothing at ${names(corrections.keys())}: key case differs.`,
    {
      instructions: `Write ${names(corrections.values())}, or choose how keys are spelled with --key-case ${other}.`,
    },
  );
}

/** The fields that the data lacks, each with the key that differs from it only in case. */
function caseCorrections(fields: string[], keys: Set<string>): Map<string, string> {
  const folded = (name: string): string => pascalCase(name).toLowerCase();
  const known = new Map([...keys].map((key) => [folded(key), key]));
  return new Map(
    fields.flatMap((field) => {
      const key = known.get(folded(field));
      return key === undefined || keys.has(field) ? [] : [[field, key]];
    }),
  );
}

/** How much a filter found. Zero and false count for less: `length` and `contains` return them for no match. */
function matchScore(value: unknown): number {
  if (value === null || value === undefined || value instanceof Error) return 0;
  if (!Array.isArray(value) && !isRecord(value)) return value ? 2 : 1;
  return Object.values(value).reduce((sum: number, item) => sum + matchScore(item), 0);
}

/** The keys that the filter itself makes follow the key case too. */
function withPascalNames(expression: Expression, keys: Set<string>): Expression {
  const made = namesIn(expression, "KeyValuePair").filter((name) => !keys.has(name));
  return renamed(expression, new Map(made.map((name) => [name, pascalCase(name)])), ["KeyValuePair", "Field"]);
}

function keysIn(value: unknown, keys = new Set<string>()): Set<string> {
  if (isRecord(value)) for (const key of Object.keys(value)) keys.add(key);
  if (isRecord(value) || Array.isArray(value)) for (const item of Object.values(value)) keysIn(item, keys);
  return keys;
}

function nodesOf(node: unknown): Record<string, unknown>[] {
  if (Array.isArray(node)) return node.flatMap(nodesOf);
  return isRecord(node) && node.type !== "Literal" ? [node, ...nodesOf(Object.values(node))] : [];
}

function namesIn(expression: Expression, type: string): string[] {
  return nodesOf(expression).flatMap((node) => (node.type === type ? [String(node.name)] : []));
}

function renamed(expression: Expression, names: Map<string, string>, types: string[]): Expression {
  const copy = structuredClone(expression);
  for (const node of nodesOf(copy)) {
    if (types.includes(String(node.type))) node.name = names.get(String(node.name)) ?? node.name;
  }
  return copy;
}

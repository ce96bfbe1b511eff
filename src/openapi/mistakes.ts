import type { Node } from "./tree.ts";

/** The parsers that know line numbers are twenty times slower than Bun's. */
const maxLocatedLength = 2 ** 21;

/** What is wrong with text that did not parse, and where. */
export async function locateMistake(text: string, isJson: boolean): Promise<string | undefined> {
  if (/^\s*```/.test(text)) return "it starts with a Markdown code fence";
  if (text.length > maxLocatedLength) return undefined;
  const mistake = await (isJson ? locateInJson(text) : locateInYaml(text));
  const line = Number(/at line (\d+)/.exec(mistake ?? "")?.[1]);
  // A parser's account of an invisible character is no help.
  return text.split("\n")[line - 1]?.includes("\u00a0") ? `a no-break space at line ${line}` : mistake;
}

/** Parsers keep the last of two equal keys, which would silently lose the operations under the first. */
export function repeatedPath(text: string, paths: Node): string | undefined {
  const keys = [...text.matchAll(/^([ \t]{0,16})["']?(\/[^\s"']{0,2000})["']?: ?\{?\r?$/gm)];
  // Deeper ones are in examples.
  const indent = keys.reduce((least, [, spaces = ""]) => Math.min(least, spaces.length), Infinity);
  const entries = keys.filter(([, spaces, path = ""]) => spaces?.length === indent && Object.hasOwn(paths, path));
  const [path, places] = [...Map.groupBy(entries, ([, , path]) => path)].find(([, { length }]) => length > 1) ?? [];
  const lines = places?.slice(0, 2).map(({ index }) => text.slice(0, index).split("\n").length);
  return lines && `the path ${path} twice, at lines ${lines.join(" and ")}`;
}

async function locateInJson(text: string): Promise<string | undefined> {
  const { visit, printParseErrorCode } = await import("jsonc-parser");
  let first: string | undefined;
  const onError: Parameters<typeof visit>[1]["onError"] = (code, _offset, _length, line, column) => {
    const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
    first ??= `${cause.toLowerCase()} at line ${line + 1}, column ${column + 1}`;
  };
  visit(text, { onError }, { allowTrailingComma: true });
  return first;
}

async function locateInYaml(text: string): Promise<string | undefined> {
  const yaml = await import("yaml");
  // The rest of the message quotes the line, which may hold a secret.
  return yaml.parseDocument(text, { uniqueKeys: false }).errors[0]?.message.split(":\n")[0];
}

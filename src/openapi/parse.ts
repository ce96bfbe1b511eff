import { Failure, messageOf } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import { type DocumentLimits, defaultLimits, documentTooLarge } from "./limits.ts";
import { type Node, nodeOf, scalarOf } from "./tree.ts";

/** Reads an OpenAPI document. `name` is what messages call it. */
export async function parseDocument(text: string, name: string, limits = defaultLimits): Promise<Node> {
  const tree = await parseTree(text, name, limits);
  if (!isRecord(tree) || (tree.openapi ?? tree.swagger) === undefined) {
    throw new Failure("invalid_argument", `${name} is not an OpenAPI document: ${whatItIs(tree)}.`, {
      instructions: "Give the API's openapi.json, openapi.yaml or swagger.json.",
    });
  }
  // YAML reads an unquoted 2.0 as the number 2.
  const version = scalarOf(tree.openapi ?? tree.swagger).trim();
  if (!(tree.openapi === undefined ? /^2(\.0)?$/ : /^3(\.[01](\..*)?)?$/).test(version)) {
    throw new Failure("invalid_argument", `${name} is OpenAPI ${version.slice(0, 20)}, which is not supported.`, {
      instructions: "Convert it to OpenAPI 2.0, 3.0 or 3.1.",
    });
  }
  const repeated = repeatedPath(text, nodeOf(tree.paths));
  if (repeated) {
    throw new Failure("invalid_argument", `${name} has ${repeated}.`, {
      instructions: "Put all of a path's operations under one entry.",
    });
  }
  return tree;
}

/** Reads JSON, which may have comments and trailing commas, or YAML. */
export async function parseTree(source: string, name: string, limits: DocumentLimits): Promise<unknown> {
  if (Buffer.byteLength(source) > limits.maxDocumentBytes) throw documentTooLarge(name, limits);
  const text = source.replace(/^\uFEFF/, "");
  if (/^\s*</.test(text)) {
    throw new Failure("invalid_argument", `${name} is HTML or XML, not JSON or YAML.`, {
      instructions: "Give the document itself, not a page that shows it. Swagger UI links to it under the API's title.",
    });
  }
  const isJson = /^\s*(\{|\/[/*])/.test(text);
  let tree: unknown;
  try {
    tree = isJson ? Bun.JSONC.parse(text) : onlyDocument(Bun.YAML.parse(text));
  } catch (error) {
    if (error instanceof RangeError && /stack/.test(error.message)) throw tooDeep(name, limits);
    if (/aliasing|memory/.test(messageOf(error)))
      throw documentTooLarge(`${name}, with its YAML aliases expanded,`, limits);
    const problem = (await locateSyntaxError(text, isJson)) ?? messageOf(error).replace(/^\w+ Parse error: /, "");
    throw new Failure("invalid_argument", `${name} is not valid ${isJson ? "JSON" : "YAML"}: ${problem}.`, {
      instructions: "Correct the document and try again.",
      cause: error,
    });
  }
  checkSizeAndDepth(tree, name, limits);
  return tree;
}

/** A closing `---` starts a second, empty document. */
function onlyDocument(parsed: unknown): unknown {
  const documents = Array.isArray(parsed) ? parsed.filter((document) => document !== null) : [];
  return documents.length === 1 && Array.isArray(parsed) && parsed.length > 1 ? documents[0] : parsed;
}

function whatItIs(tree: unknown): string {
  if (tree === null || tree === undefined) return "it is empty";
  if (Array.isArray(tree)) return "it holds a list, or several YAML documents";
  return "it has no 'openapi' or 'swagger' field at the top";
}

/** Aliases let a small file describe a huge or endless tree, so the limits apply to the tree too. */
function checkSizeAndDepth(tree: unknown, name: string, limits: DocumentLimits): void {
  let size = 0;
  const measure = (value: unknown, depth: number): void => {
    size += typeof value === "string" ? value.length + 1 : 2;
    if (size > limits.maxDocumentBytes) throw documentTooLarge(`${name}, with its YAML aliases expanded,`, limits);
    if (typeof value !== "object" || value === null) return;
    if (depth > limits.maxNesting) throw tooDeep(name, limits);
    if (Array.isArray(value)) for (const item of value) measure(item, depth + 1);
    else {
      for (const key in value) {
        size += key.length;
        measure((value as Node)[key], depth + 1);
      }
    }
  };
  measure(tree, 1);
}

function tooDeep(name: string, { maxNesting }: DocumentLimits): Failure {
  return new Failure("too_large", `${name} is nested deeper than the limit of ${maxNesting} levels.`, {
    instructions: "Write a schema that contains itself with $ref, not with a YAML alias.",
  });
}

/** The parsers that know line numbers are twenty times slower than Bun's. */
const maxLocatedLength = 2 ** 21;

/** What is wrong with text that did not parse, and where. */
async function locateSyntaxError(text: string, isJson: boolean): Promise<string | undefined> {
  if (/^\s*```/.test(text)) return "it starts with a Markdown code fence";
  if (text.length > maxLocatedLength) return undefined;
  const mistake = await (isJson ? locateInJson(text) : locateInYaml(text));
  const line = Number(/at line (\d+)/.exec(mistake ?? "")?.[1]);
  // The parser's own message about an invisible character is no help.
  return text.split("\n")[line - 1]?.includes("\u00a0") ? `a no-break space at line ${line}` : mistake;
}

/** Parsers keep the last of two equal keys, which would silently lose the operations under the first. */
function repeatedPath(text: string, paths: Node): string | undefined {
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

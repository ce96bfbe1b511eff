import { isCollection, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { Failure } from "../diagnostics/failure.ts";
import { asJson, exactNumber } from "./json.ts";
import { maxNesting, type Parsed, positionText } from "./parsed.ts";

const jsonNumber = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

/** Bun's own parser is faster, but it rounds big integers, lets a key repeat, and knows no line numbers. */
export function parseYaml(text: string, source: string): Parsed {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, stringKeys: true, logLevel: "error" });
  const position = (offset: number | undefined): string => {
    if (offset === undefined) return "";
    const { line, col } = lineCounter.linePos(offset);
    return positionText(line, col);
  };
  const refusal = (problem: string, offset?: number): Failure =>
    new Failure("invalid_argument", `${source}${position(offset)}: ${problem}.`, {
      instructions: "Correct it there. Put quotes around text that starts with a sign, such as **** or %ASSETS/Name%.",
    });

  if (text.trim() === "") throw refusal("it is empty");
  if (/^\s*```/.test(text)) throw refusal("it starts with a Markdown code fence", 0);
  const misread = /^ *\u00a0|^[ -]*[\w-]+:\u00a0|\r(?!\n)/m.exec(text);
  if (misread) throw refusal(misread[0] === "\r" ? "a line ends with CR alone" : "a no-break space", misread.index);
  const [mistake] = [...document.errors, ...document.warnings];
  // The parser's own messages quote the text, which may hold a secret.
  if (mistake) throw refusal(`not valid YAML: ${mistake.code.toLowerCase().replaceAll("_", " ")}`, mistake.pos[0]);

  visit(document, {
    Alias(_key, alias, ancestors) {
      const target = alias.resolve(document);
      if (!target || ancestors.includes(target)) throw refusal("* names no earlier value", alias.range?.[0]);
    },
    Collection(_key, { range }, ancestors) {
      if (ancestors.filter(isCollection).length < maxNesting) return;
      throw refusal(`nested deeper than ${maxNesting} levels`, range?.[0]);
    },
    Scalar(_key, scalar) {
      const { value, source: written = "" } = scalar;
      // As a number, 007 would lose its zeros.
      if (typeof value === "number") scalar.value = jsonNumber.test(written) ? exactNumber(written) : written;
    },
  });
  const positionOf = (field: string): string => position(offsetOf(field.split("."), document.contents));
  try {
    return { value: asJson(document.toJS()), positionOf };
  } catch {
    throw refusal("its aliases cannot be expanded");
  }
}

function offsetOf([name, ...rest]: string[], node: unknown): number | undefined {
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;
  const start = isSeq(node) ? node.items[Number(name)] : pair?.key;
  return isNode(start) ? (offsetOf(rest, pair ? pair.value : start) ?? start.range?.[0]) : undefined;
}

import { type JSONPath, type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";
import { Failure } from "../diagnostics/failure.ts";
import { exactNumber } from "./json.ts";
import { maxNesting, type Parsed, positionText } from "./parsed.ts";

/** Accepts comments and trailing commas. */
export function parseJson(text: string, source: string): Parsed {
  return { value: parse(text, source), positionOf: (field) => positionOf(field, text) };
}

function parse(text: string, source: string): unknown {
  const refuse = (problem: string, instructions: string, line: number, column: number): never => {
    throw new Failure("invalid_argument", `${source}${positionText(line + 1, column + 1)}: ${problem}`, {
      instructions,
    });
  };
  if (text.trim() === "") {
    throw new Failure("invalid_argument", `${source} is empty.`, { instructions: "Give it a JSON value." });
  }

  const top: unknown[] = [];
  const open: object[] = [top];
  let key = "";
  const add = (value: unknown): void => {
    const parent = open.at(-1);
    if (Array.isArray(parent)) parent.push(value);
    // Assigning would let a key named __proto__ replace the prototype.
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const enter = (container: object, line: number, column: number): void => {
    if (open.length > maxNesting) refuse(`nested deeper than ${maxNesting} levels.`, "Flatten it.", line, column);
    add(container);
    open.push(container);
  };

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, column) => enter({}, line, column),
      onArrayBegin: (_offset, _length, line, column) => enter([], line, column),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty(name, _offset, _length, line, column) {
        if (Object.hasOwn(open.at(-1) ?? top, name)) {
          refuse(`the key '${name}' appears twice.`, "Keep one of the two.", line, column);
        }
        key = name;
      },
      onLiteralValue: (value, offset, length) =>
        add(typeof value === "number" ? exactNumber(text.slice(offset, offset + length)) : value),
      onError(code, offset, _length, line, column) {
        const [problem, instructions] = explain(code, text.slice(offset));
        refuse(`not valid JSON: ${problem}.`, instructions, line, column);
      },
    },
    { allowTrailingComma: true },
  );
  return top[0];
}

/** Never quotes the text, which may hold a secret. */
function explain(code: ParseErrorCode, rest: string): [problem: string, instructions: string] {
  const name = printParseErrorCode(code);
  if (rest === "") return ["it ends too early", "Close every bracket, and check that it was not cut off."];
  if (/^['‘’“”„«]/.test(rest)) return ["the wrong kind of quote", 'Put keys and text in straight double quotes (").'];
  if (/^\s/.test(rest)) return ["an invisible character, such as a no-break space", "Replace it with a plain space."];
  if (rest.startsWith("```")) return ["a Markdown code fence", "Remove the lines that start with ```."];
  if (/^-?(?:NaN|Infinity)\b/.test(rest)) return ["NaN and Infinity are not JSON numbers", "Write a number, or null."];
  switch (name) {
    case "InvalidSymbol":
    case "PropertyNameExpected":
      return ["unexpected text", "Put keys and text in double quotes, and check that the shell did not remove them."];
    case "InvalidEscapeCharacter":
    case "InvalidUnicode":
      return ["a backslash that starts no escape", "Double each backslash, as in C:\\\\Users."];
    case "InvalidCharacter":
    case "UnexpectedEndOfString":
      return ["text that is not closed, or holds a line break or tab", "Close the quote; write \\n and \\t for those."];
    case "EndOfFileExpected":
      return ["more follows the first value", "Keep one JSON value, and check that the brackets match."];
    default:
      return [name.replace(/\B[A-Z]/g, " $&").toLowerCase(), "Correct it there and run the command again."];
  }
}

function positionOf(field: string, text: string): string {
  let position = "";
  const consider = (path: JSONPath, line: number, column: number): void => {
    if (`${field}.`.startsWith(`${path.join(".")}.`)) position = positionText(line + 1, column + 1);
  };
  const onValue = (_offset: number, _length: number, line: number, column: number, path: () => JSONPath): void => {
    if (typeof path().at(-1) === "number") consider(path(), line, column);
  };
  visit(text, {
    onObjectProperty: (name, _offset, _length, line, column, path) => consider([...path(), name], line, column),
    onObjectBegin: onValue,
    onLiteralValue: (_value, ...rest) => onValue(...rest),
  });
  return position;
}

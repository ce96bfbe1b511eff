import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { Failure } from "../../diagnostics/failure.ts";
import { isRecord } from "../../formats/json.ts";
import { positionText } from "../../formats/parsed.ts";

// Edits to TOML text that leave all other characters where they are.

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

/** A table or a `key = value`, with its path from the top. */
interface Located<Node> {
  node: Node;
  path: string[];
}

export function parseToml(text: string, source: string): unknown {
  try {
    return getStaticTOMLValue(parseTOML(text));
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const place = source + positionText(error.lineNumber, error.column + 1);
    throw new Failure("invalid_argument", `${place}: not valid TOML: ${error.message}.`, {
      instructions: adviceFor(text, error.index),
    });
  }
}

/** Names the mistakes that are hard to see. */
function adviceFor(text: string, offset: number): string {
  const rest = text.slice(offset);
  if (rest.startsWith("`")) return "Remove the Markdown code fence: the lines that start with ```.";
  if (/\r(?!\n)/.test(text)) return "Save the file with LF or CRLF line ends.";
  if (/^[^\S \t\r\n]/.test(rest))
    return "Replace the invisible character, such as a no-break space, with a plain space.";
  return "Correct it there. Text needs straight quotes, and in double quotes each backslash is doubled.";
}

export function setMember(text: string, path: string[], value: unknown): string {
  const { tables, pairs } = outline(text);
  const old = pairs.find((pair) => Bun.deepEquals(pair.path, path));
  if (old) return splice(text, old.node.value.range, render(value));

  const holders = tables.filter((table) => startsWith(path, table.path));
  const { node, path: above } = holders.reduce((a, b) => (b.path.length > a.path.length ? b : a));
  const last = node.body.findLast((member) => member.type === "TOMLKeyValue");
  const pair = `${renderKey(path.slice(above.length))} = ${render(value)}`;
  if (node.type === "TOMLInlineTable") {
    return last ? insert(text, last.range[1], `, ${pair}`) : insert(text, node.range[0] + 1, ` ${pair} `);
  }

  const eol = /\r?\n/.exec(text)?.[0] ?? "\n";
  // A new server gets a table of its own, at the end.
  if (isRecord(value) && path.length <= 2) {
    const gap = text === "" ? "" : text.endsWith("\n") ? eol : eol + eol;
    return text + gap + [`[${renderKey(path)}]`, ...renderPairs(value), ""].join(eol);
  }
  const previous = last ?? (node.type === "TOMLTable" ? node.key : undefined);
  if (!previous) return pair + eol + text;
  const indent = last ? text.slice(last.range[0] - last.loc.start.column, last.range[0]) : "";
  return insert(text, endOfLine(text, previous.range[1]), eol + indent + pair);
}

/** Removes a value, or a table in however many places it is written. */
export function removeMember(text: string, path: string[]): string {
  const { tables, pairs } = outline(text);
  const members = [...tables.filter(({ node }) => node.type === "TOMLTable"), ...pairs];
  const node = members.find((member) => startsWith(member.path, path))?.node;
  if (!node) return text;
  let [start, end] = node.range;
  if (node.parent.type === "TOMLInlineTable") {
    const siblings: AST.TOMLNode[] = node.parent.body;
    const [before, after] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]];
    if (after) end = after.range[0];
    else if (before) start = before.range[1];
  } else {
    const blank = /^[ \t]*(\r?\n|$)/.exec(text.slice(end))?.[0];
    if (blank !== undefined) [start, end] = [start - node.loc.start.column, end + blank.length];
  }
  return removeMember(splice(text, [start, end], ""), path);
}

function outline(text: string): { tables: Located<Table>[]; pairs: Located<AST.TOMLKeyValue>[] } {
  const tables: Located<Table>[] = [];
  const pairs: Located<AST.TOMLKeyValue>[] = [];
  const visit = (node: Table, path: string[]): void => {
    tables.push({ node, path });
    for (const member of node.body) {
      if (member.type === "TOMLTable") {
        visit(member, member.resolvedKey.map(String));
        continue;
      }
      const inner = [...path, ...getStaticTOMLValue(member.key)];
      pairs.push({ node: member, path: inner });
      if (member.value.type === "TOMLInlineTable") visit(member.value, inner);
    }
  };
  visit(parseTOML(text).body[0], []);
  return { tables, pairs };
}

/** On one line. TOML reads JSON's strings, numbers and booleans as they are. */
function render(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(render).join(", ")}]`;
  return isRecord(value) ? `{ ${renderPairs(value).join(", ")} }` : JSON.stringify(value);
}

function renderPairs(table: Record<string, unknown>): string[] {
  return Object.entries(table).map(([key, member]) => `${renderKey([key])} = ${render(member)}`);
}

function renderKey(path: string[]): string {
  return path.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join(".");
}

function startsWith(path: string[], prefix: string[]): boolean {
  return prefix.every((key, index) => key === path[index]);
}

function endOfLine(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function insert(text: string, offset: number, added: string): string {
  return splice(text, [offset, offset], added);
}

function splice(text: string, [start, end]: [number, number], replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

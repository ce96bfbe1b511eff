import { isRecord } from "../../formats/json.ts";
import { type Envelope, notesOf } from "../envelope.ts";
import { columnsOf, isFlat, isRows, oneLine, readable, type View } from "./cells.ts";

export function markdown(envelope: Envelope, { columns }: View): string[] {
  const note = (text: string): string => `> ${escaped(text)}`;
  if (envelope.Result === "Success") {
    return [[...blocks(envelope.Data, 1, columns), ...notesOf(envelope).map(note)].join("\n\n")];
  }
  const { Result, Message, Instructions, NextCommand, Errors, Data } = envelope;
  const details = Object.entries({ NextCommand, Errors, Data }).filter(([, value]) => value !== undefined);
  const heading = `**${Result}:** ${escaped(Message)}`;
  return [[heading, note(Instructions), ...blocks(Object.fromEntries(details), 1)].join("\n\n")];
}

/** The cells must be Markdown already. */
export function markdownTable(titles: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [titles, titles.map(() => "---"), ...rows].map(line).join("\n");
}

function blocks(value: unknown, depth: number, columns?: string[]): string[] {
  if (isRows(value)) {
    const keys = columnsOf(value, columns);
    const rows = value.map((row) => keys.map((key) => escaped(Object.hasOwn(row, key) ? row[key] : null)));
    return [markdownTable(keys.map(escaped), rows)];
  }
  if (Array.isArray(value)) return [value.map((item) => `- ${escaped(oneLine(item))}`).join("\n") || "No results."];
  if (!isRecord(value)) return [escaped(value)];

  const entries = Object.entries(value);
  const fields = entries.filter(([, item]) => isFlat(item)).map((fact) => fact.map(escaped));
  const sections = entries
    .filter(([, item]) => !isFlat(item))
    .flatMap(([key, item]) => [
      `${"#".repeat(Math.min(depth + 1, 6))} ${escaped(key)}`,
      ...blocks(item, depth + 1, columns),
    ]);
  return fields.length > 0 ? [markdownTable(["Key", "Value"], fields), ...sections] : sections;
}

/** Escapes whatever could start a tag, link or emphasis. An underscore inside a word is safe. */
function escaped(value: unknown): string {
  return readable(value)
    .replace(/[\\`*~[<]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#>]/gu, "\\$&")
    .replaceAll("\n", "<br>");
}

import { isRecord } from "../../formats/json.ts";
import { type Envelope, type FailureEnvelope, notesOf } from "../envelope.ts";
import { alignPairs, indent, padEnd, type Screen, widest } from "../terminal.ts";
import { columnsOf, isFlat, isRows, oneLine, readable, type View } from "./cells.ts";

const gap = 2;
const narrowestColumn = 12;

export function table(envelope: Envelope, view: View): string[] {
  if (envelope.Result !== "Success") return failure(envelope, view.screen);
  const { Code: code, Data: data } = envelope;
  const { screen } = view;
  const lines = block(data, view);
  return paragraphs([
    lines.some(Boolean) ? lines : [Array.isArray(data) ? "No results." : `${screen.good("✓")} ${code}`],
    notesOf(envelope).map((note) => screen.dim(readable(note))),
  ]);
}

function failure(envelope: FailureEnvelope, screen: Screen): string[] {
  const { Message: message, Instructions: instructions, NextCommand: next, Errors: errors = {}, Data: data } = envelope;
  const fieldErrors = Object.entries(errors).flatMap(([field, problems]) =>
    problems.filter((problem) => !message.includes(problem)).map((problem) => readable(`${field}: ${problem}`)),
  );
  return paragraphs([
    [`${screen.bad("X")} ${readable(message)}`, ...indent(fieldErrors)],
    data === undefined ? [] : indent(block(data, { screen })),
    [readable(instructions), ...(next ? indent([screen.bold(readable(next))]) : [])],
  ]);
}

function block(value: unknown, view: View): string[] {
  if (isRows(value)) return grid(value, view) ?? paragraphs(value.map((row) => block(row, view)));
  if (Array.isArray(value)) return value.map(oneLine);
  if (!isRecord(value)) return readable(value).split("\n");

  const { screen } = view;
  const entries = Object.entries(value);
  const isList = ([key, item]: [string, unknown]): boolean => /^(?:items|value)$/i.test(key) && Array.isArray(item);
  const fields = entries.filter((entry) => isFlat(entry[1]) && !isList(entry));
  const sections = entries.filter((entry) => !isFlat(entry[1]) && !isList(entry));
  const inner = { ...view, screen: { ...screen, width: screen.width && screen.width - gap } };
  return paragraphs([
    ...entries.filter(isList).map(([, items]) => orElse(block(items, view), "No results.")),
    alignPairs(fields.map(([key, item]) => [screen.dim(oneLine(key)), readable(item)])),
    ...sections.map(([key, item]) => [screen.bold(`${oneLine(key)}:`), ...indent(block(item, inner))]),
  ]);
}

/** Undefined if the rows do not fit in columns. They are then shown one under another. */
function grid(rows: Record<string, unknown>[], { screen, columns }: View): string[] | undefined {
  const keys = columnsOf(rows, columns);
  const hasChosenColumns = keys.some((key) => columns?.includes(key));
  if (!hasChosenColumns && rows.some((row) => Object.values(row).some((item) => readable(item).includes("\n")))) return;

  const cell = screen.width === undefined ? oneLine : (value: unknown) => relativeTime(value) ?? oneLine(value);
  const titles = keys.map((key) => oneLine(key.replace(/(?<=[a-z\d])(?=[A-Z])/g, " ")).toUpperCase());
  const body = rows.map((row) => keys.map((key) => cell(Object.hasOwn(row, key) ? row[key] : null)));
  const natural = titles.map((title, column) => widest([title, ...body.map((cells) => cells[column] ?? "")]));
  const widths = fit(natural, (screen.width ?? Number.POSITIVE_INFINITY) - gap * (keys.length - 1));
  if (!widths) return;

  const line = (cells: string[], style = (text: string) => text): string =>
    widths
      .map((width, column) => style(padEnd(cut(cells[column] ?? "", width), width)))
      .join(" ".repeat(gap))
      .trimEnd();
  return [line(titles, screen.heading), ...body.map((cells) => line(cells))];
}

/** Narrows the widest columns first. */
function fit(natural: number[], room: number): number[] | undefined {
  const total = (widths: number[]): number => widths.reduce((sum, width) => sum + width, 0);
  if (total(natural) <= room) return natural;
  for (let limit = room; limit >= narrowestColumn; limit--) {
    const widths = natural.map((width) => Math.min(width, limit));
    if (total(widths) <= room) return widths;
  }
  return undefined;
}

function cut(text: string, width: number): string {
  return Bun.stringWidth(text) <= width ? text : Bun.sliceAnsi(text, 0, width, "…");
}

const secondsIn = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3_600, minute: 60 };

function relativeTime(value: unknown): string | undefined {
  if (typeof value !== "string" || !/^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)$/.test(value)) return undefined;
  const seconds = (Date.parse(value) - Date.now()) / 1000;
  if (Number.isNaN(seconds)) return undefined;
  const [unit, size] = Object.entries(secondsIn).find(([, size]) => Math.abs(seconds) >= size) ?? ["second", 1];
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit as Intl.RelativeTimeFormatUnit);
}

function orElse(lines: string[], fallback: string): string[] {
  return lines.length > 0 ? lines : [fallback];
}

function paragraphs(blocks: string[][]): string[] {
  return blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ["", ...lines]));
}

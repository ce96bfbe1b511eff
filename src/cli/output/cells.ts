import { isRecord } from "../../formats/json.ts";
import { escapeControls, type Screen } from "../terminal.ts";

export interface View {
  screen: Screen;
  /** Which keys of a list's rows to show. */
  columns?: string[];
}

/** Text as it is, nothing for null, and anything else as JSON. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : value === null || value === undefined ? "" : JSON.stringify(value);
}

/** Like `textOf`, but joins a list of scalars with commas and escapes control characters. */
export function readable(value: unknown): string {
  const text = Array.isArray(value) && value.every(isScalar) ? value.map(textOf).join(", ") : textOf(value);
  return escapeControls(text.replaceAll("\r\n", "\n"));
}

export function oneLine(value: unknown): string {
  return readable(value).replace(/[\t\n]+/g, " ");
}

export function isScalar(value: unknown): boolean {
  return !Array.isArray(value) && !isRecord(value);
}

/** Whether a value fits beside its key, with no section of its own. */
export function isFlat(value: unknown): boolean {
  return Array.isArray(value) ? value.every(isScalar) : !isRecord(value) || Object.keys(value).length === 0;
}

export function isRows(value: unknown): value is Record<string, unknown>[] {
  return Array.isArray(value) && value.length > 0 && value.every(isRecord);
}

/** The preferred keys that the rows have. If they have none of them, all of their keys. */
export function columnsOf(rows: Record<string, unknown>[], preferred: string[] = []): string[] {
  const keys = new Set(rows.flatMap(Object.keys));
  const chosen = preferred.filter((key) => keys.has(key));
  return chosen.length > 0 ? chosen : [...keys];
}

import { isRecord } from "../../formats/json.ts";
import type { Envelope } from "../envelope.ts";
import { escapeControls } from "../terminal.ts";
import { isScalar, textOf, type View } from "./cells.ts";

/** For scripts: a lone value as it is, a list of values one to a line, and anything else as `path=value` lines. */
export function plain(envelope: Envelope, { screen }: View): string[] {
  if (envelope.Result !== "Success") return assignments(envelope, "");
  const { Data: data } = envelope;
  if (isScalar(data)) return [screen.width === undefined ? textOf(data) : escapeControls(textOf(data))];
  if (Array.isArray(data) && data.every(isScalar)) return data.map((value) => escaped(textOf(value)));
  return assignments(data, "");
}

function assignments(value: unknown, path: string): string[] {
  const members: [string, unknown][] = Array.isArray(value)
    ? value.map((item, index) => [`${path}[${index}]`, item])
    : Object.entries(isRecord(value) ? value : {}).map(([key, item]) => [path ? `${path}.${key}` : key, item]);
  if (members.length > 0 || path === "") return members.flatMap(([name, item]) => assignments(item, name));
  return [escaped(`${path}=${isScalar(value) ? textOf(value) : ""}`)];
}

/** Keeps a value on its line, so that it cannot pose as another key. */
function escaped(text: string): string {
  return escapeControls(text.replaceAll("\n", "\\n").replaceAll("\r", "\\r"));
}

import { asJson, isRecord } from "../../formats/json.ts";
import type { Outcome } from "../command.ts";
import type { Envelope } from "../envelope.ts";
import type { Format } from "../globals.ts";
import type { View } from "./cells.ts";

const renderers = {
  markdown: async () => (await import("./markdown.ts")).markdown,
  plain: async () => (await import("./plain.ts")).plain,
  table: async () => (await import("./table.ts")).table,
  yaml: async () => (await import("./yaml.ts")).yaml,
};

/** Renders any format but JSON. Each is loaded on first use. */
export async function render(envelope: Envelope, format: Exclude<Format, "json">, view: View): Promise<string> {
  const renderer = await renderers[format]();
  const lines = renderer(asJson(envelope) as Envelope, view);
  return lines.map((line) => `${line}\n`).join("");
}

/** Replaces numeric codes with their labels, and drops the counts of a list that is complete. */
export function withLabels(data: unknown, labels: Outcome["labels"] = {}): unknown {
  if (Array.isArray(data)) return data.map((row) => labelled(row, labels));
  if (!isRecord(data)) return data;
  const { items, total, count, ...rest } = data;
  if (!Array.isArray(items)) return labelled(data, labels);
  const isWhole = (total ?? count) === items.length;
  return { ...(isWhole ? rest : data), items: withLabels(items, labels) };
}

function labelled(row: unknown, labels: NonNullable<Outcome["labels"]>): unknown {
  if (!isRecord(row)) return row;
  const words = Object.entries(labels).flatMap(([key, byCode]) => {
    const word = byCode[Number(row[key])];
    return word === undefined ? [] : [[key, word]];
  });
  return { ...row, ...Object.fromEntries(words) };
}

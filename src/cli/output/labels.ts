import { isRecord } from "../../formats/json.ts";
import type { Outcome } from "../command.ts";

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

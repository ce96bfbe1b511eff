import { isRecord } from "../../formats/json.ts";
import type { Outcome } from "../command.ts";

/** Data as a person wants it: words for codes, and no counts under a list that is all there. */
export function forPeople(data: unknown, labels: Outcome["labels"] = {}): unknown {
  if (Array.isArray(data)) return data.map((row) => labelled(row, labels));
  if (!isRecord(data)) return data;
  const { items, total, count, ...rest } = data;
  if (!Array.isArray(items)) return labelled(data, labels);
  const isWhole = (total ?? count) === items.length;
  return { ...(isWhole ? rest : data), items: forPeople(items, labels) };
}

function labelled(row: unknown, labels: NonNullable<Outcome["labels"]>): unknown {
  if (!isRecord(row)) return row;
  const words = Object.entries(labels).flatMap(([key, byCode]) => {
    const word = byCode[Number(row[key])];
    return word === undefined ? [] : [[key, word]];
  });
  return { ...row, ...Object.fromEntries(words) };
}

import type { Flags, FlagValues } from "../../api/flags.ts";
import type { Outcome } from "../../cli/command.ts";
import { pageFlags } from "../../cli/paging.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { Found } from "../scope/all-folders.ts";

export const allFieldsFlag = {
  "all-fields": { type: "boolean", description: "Show every field that the service sends" },
} as const satisfies Flags;

export const listFlags = {
  ...pageFlags,
  "sort-by": { type: "string", valueHint: "field", description: "Such as Name, or 'Name desc'" },
  ...allFieldsFlag,
} as const satisfies Flags;

type Fields = Record<string, unknown>;

/** How a kind of record is listed. */
interface ListFormat<Row> {
  brief(row: Row): Fields;
  columns: string[];
}

interface Order {
  field: string;
  descending: boolean;
}

/** A page as `or` lists print it: a bare array beside `Pagination`. */
export function listPage<Row extends object>(
  found: Found<Row>[],
  { brief, columns }: ListFormat<Row>,
  { limit, offset, "sort-by": sortBy, "all-fields": allFields }: FlagValues<typeof listFlags>,
): Outcome {
  const rows = found.map(({ row, folderKey: FolderKey, folderPath: FolderPath }) => {
    const shown = { ...brief(row), FolderKey, FolderPath };
    return { shown, whole: { ...row, ...shown } as Fields };
  });
  if (sortBy !== undefined && rows.length > 0) {
    const { field, descending } = orderIn(sortBy, [...new Set(rows.flatMap(({ whole }) => Object.keys(whole)))]);
    rows.sort((a, b) => compare(a.whole[field], b.whole[field]) * (descending ? -1 : 1));
  }
  const data = rows.slice(offset, offset + limit).map(({ shown, whole }) => (allFields ? whole : shown));
  return {
    data,
    pagination: { Returned: data.length, Limit: limit, Offset: offset, HasMore: rows.length > offset + limit },
    columns: allFields ? undefined : [...columns, "FolderPath"],
    verbatim: ["Definition"],
  };
}

/** Reads `--sort-by`, which is written as OData's `$orderby` is. */
export function orderIn(sortBy: string, fields: string[]): Order {
  const [, typed = sortBy, direction] = /^\s*(\S+)(?:\s+(asc|desc))?\s*$/i.exec(sortBy) ?? [];
  const field = fields.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (field) return { field, descending: direction?.toLowerCase() === "desc" };
  throw invalidField(
    "--sort-by",
    `there is no field '${typed}'.${didYouMean(typed, fields)}`,
    `Give one of ${fields.join(", ")}, and 'desc' after it to reverse the order.`,
  );
}

function compare(one: unknown, other: unknown): number {
  if (typeof one === "number" && typeof other === "number") return one - other;
  const [a, b] = [String(one ?? "").toLowerCase(), String(other ?? "").toLowerCase()];
  return a < b ? -1 : Number(a > b);
}

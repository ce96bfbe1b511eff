import type { Flags } from "../api/flags.ts";

export const pageFlags = {
  limit: { type: "integer", default: 50, min: 1, description: "How many rows to show" },
  offset: { type: "integer", default: 0, min: 0, description: "How many rows to skip" },
} as const satisfies Flags;

interface PageArgs {
  limit: number;
  offset: number;
}

/** A page as `agenthub` lists print it. */
export function itemsPage<Row>(
  rows: Row[],
  { limit, offset }: PageArgs,
): { items: Row[]; total: number; count: number } {
  const items = rows.slice(offset, offset + limit);
  return { items, total: rows.length, count: items.length };
}

/** Ignores case. An undefined `part` matches everything. */
export function containsText(text: string, part: string | undefined): boolean {
  return text.toLowerCase().includes(part?.toLowerCase() ?? "");
}

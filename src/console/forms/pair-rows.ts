import { type PairSyntax, problemWithPairs } from "../../api/pairs.ts";
import { invalidField } from "../../diagnostics/failure.ts";

export type PairRow = [name: string, value: string];

/** From the JSON object in a string that the wire holds. */
export function pairRows(json: unknown): PairRow[] {
  return Object.entries(JSON.parse(String(json ?? "{}")));
}

export function pairsOf(field: string, rows: PairRow[], syntax: PairSyntax): Record<string, string> {
  const filled = rows
    .map(([name, value]): PairRow => [name.trim(), syntax.separator === ":" ? value.trim() : value])
    .filter(([name, value]) => name || value);
  const problem = problemWithPairs(filled, syntax);
  if (problem) throw invalidField(field, problem);
  return Object.fromEntries(filled);
}

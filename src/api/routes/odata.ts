import * as v from "valibot";
import { count } from "../schema.ts";

export const odataQuery = v.object({
  $filter: v.optional(v.string()),
  $orderby: v.optional(v.string()),
  $top: v.optional(count),
  $skip: v.optional(count),
});

export type ODataQuery = v.InferOutput<typeof odataQuery>;

export interface ODataList<Row> {
  /** How many rows match, over all pages. */
  "@odata.count"?: number;
  value: Row[];
}

/** A string literal for `$filter`. */
export function odataString(value: string): string {
  return `'${value.replaceAll("'", "''")}'`;
}

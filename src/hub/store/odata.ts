import type { ODataList, ODataQuery } from "../../api/routes/odata.ts";
import { invalidField } from "../../diagnostics/failure.ts";

// The part of OData that UiPath's clients use: comparisons and contains(), joined by `and`; one sort key; paging.

const literal = String.raw`'(?:[^']|'')*'|[\w:.+-]+`;
const condition = String.raw`(?<field>[\w/]+) +(?<operator>eq|ne|gt|ge|lt|le) +(?<value>${literal})|contains\( *(?<within>[\w/]+) *, *(?<part>${literal}) *\)`;

const maxFilterLength = 2000;

type Test = (actual: string, wanted: string) => boolean;

const tests: Record<string, Test> = {
  eq: (actual, wanted) => actual === wanted,
  ne: (actual, wanted) => actual !== wanted,
  gt: (actual, wanted) => actual !== "null" && compare(actual, wanted) > 0,
  ge: (actual, wanted) => actual !== "null" && compare(actual, wanted) >= 0,
  lt: (actual, wanted) => actual !== "null" && compare(actual, wanted) < 0,
  le: (actual, wanted) => actual !== "null" && compare(actual, wanted) <= 0,
  contains: (actual, wanted) => actual.includes(wanted),
};

export interface Condition {
  field: string;
  operator: string;
  value: string;
}

export function applyQuery<Row extends object>(
  rows: Row[],
  { $filter, $orderby, $skip = 0, $top }: ODataQuery,
): ODataList<Row> {
  const conditions = parseFilter($filter);
  const matches = rows.filter((row) =>
    conditions.every(({ field, operator, value }) => tests[operator]?.(read(row, field), value.toLowerCase())),
  );
  const order = parseOrder($orderby);
  if (order)
    matches.sort((a, b) => compare(read(a, order.field), read(b, order.field)) * (order.isDescending ? -1 : 1));
  return { "@odata.count": matches.length, value: matches.slice($skip, $top === undefined ? undefined : $skip + $top) };
}

export function parseOrder(orderBy: string | undefined): { field: string; isDescending: boolean } | undefined {
  const [field, direction] = orderBy?.trim().split(/ +/) ?? [];
  return field ? { field, isDescending: direction?.toLowerCase() === "desc" } : undefined;
}

export function parseFilter(filter: string | undefined): Condition[] {
  const next = new RegExp(`[ (]*(?:${condition})[ )]*(?:$|(?<=[ )])and(?=[ (]))`, "iy");
  if (filter && filter.length > maxFilterLength)
    throw invalidField("$filter", `must have at most ${maxFilterLength} characters.`);
  const conditions: Condition[] = [];
  while (filter && next.lastIndex < filter.length) {
    const found = next.exec(filter)?.groups;
    if (!found)
      throw invalidField("$filter", "only eq, ne, gt, ge, lt, le and contains(), joined by 'and', are supported.");
    const value = found.value ?? found.part ?? "";
    conditions.push({
      field: found.field ?? found.within ?? "",
      operator: found.operator?.toLowerCase() ?? "contains",
      value: value.startsWith("'") ? value.slice(1, -1).replaceAll("''", "'") : value,
    });
  }
  return conditions;
}

/** Names and values are compared without regard to case, as Orchestrator's database does. */
function read(row: object, path: string): string {
  let value: unknown = row;
  for (const name of path.toLowerCase().split("/")) {
    value = Object.entries(value ?? {}).find(([key]) => key.toLowerCase() === name)?.[1];
  }
  return String(value ?? null).toLowerCase();
}

function compare(a: string, b: string): number {
  return Number(a) - Number(b) || (a < b ? -1 : Number(a > b));
}

import type { ODataList, ODataQuery } from "../../api/routes/odata.ts";
import { type Failure, invalidField } from "../../diagnostics/failure.ts";
import { mapPaced } from "./store.ts";

// The part of OData that UiPath's clients use: comparisons, `in` and tests of text, with `and`, `or` and `not`; one
// sort key; paging.

const literal = String.raw`'(?:[^']|'')*'|[\w:.+-]+`;
const comparison = String.raw`([\w/]+) +(eq|ne|gt|ge|lt|le) +(${literal})`;
const membership = String.raw`([\w/]+) +in *\( *((?:${literal})(?: *, *(?:${literal}))*) *\)`;
const textTest = String.raw`(contains|startswith|endswith)\( *([\w/]+) *, *(${literal}) *\)`;

const maxFilterLength = 2000;
const maxFilterDepth = 32;

type Test = (actual: string, wanted: string) => boolean;

const tests: Record<string, Test> = {
  eq: (actual, wanted) => actual === wanted,
  ne: (actual, wanted) => actual !== wanted,
  gt: (actual, wanted) => actual !== "null" && compare(actual, wanted) > 0,
  ge: (actual, wanted) => actual !== "null" && compare(actual, wanted) >= 0,
  lt: (actual, wanted) => actual !== "null" && compare(actual, wanted) < 0,
  le: (actual, wanted) => actual !== "null" && compare(actual, wanted) <= 0,
  contains: (actual, wanted) => actual.includes(wanted),
  startswith: (actual, wanted) => actual.startsWith(wanted),
  endswith: (actual, wanted) => actual.endsWith(wanted),
};

export interface Condition {
  field: string;
  operator: string;
  value: string;
}

/** A field's test against one value or several, or filters combined. */
export type Filter =
  | Condition
  | { field: string; operator: "in"; values: string[] }
  | { operator: "and" | "or" | "not"; operands: Filter[] };

export function applyQuery<Row extends object>(
  rows: Row[],
  { $filter, $orderby, $skip = 0, $top }: ODataQuery,
): ODataList<Row> {
  const conditions = parseFilter($filter);
  const matches = rows.filter((row) => conditions.every((condition) => passes(row, condition)));
  const order = parseOrder($orderby);
  if (order)
    matches.sort((a, b) => compare(read(a, order.field), read(b, order.field)) * (order.isDescending ? -1 : 1));
  return { "@odata.count": matches.length, value: matches.slice($skip, $top === undefined ? undefined : $skip + $top) };
}

/** `applyQuery` for rows that are decrypted to be shown. Unless the query must look at them, only the page's are. */
export async function applyQueryTo<Row, Shown extends object>(
  rows: Row[],
  show: (row: Row) => Promise<Shown>,
  query: ODataQuery,
): Promise<ODataList<Shown>> {
  if (query.$filter || query.$orderby) return applyQuery(await mapPaced(rows, show), query);
  const { $skip = 0, $top = rows.length } = query;
  return { "@odata.count": rows.length, value: await mapPaced(rows.slice($skip, $skip + $top), show) };
}

export function parseOrder(orderBy: string | undefined): { field: string; isDescending: boolean } | undefined {
  const [field, direction] = orderBy?.trim().split(/ +/) ?? [];
  return field ? { field, isDescending: direction?.toLowerCase() === "desc" } : undefined;
}

/** The filters that must all hold. */
export function parseFilter(text: string | undefined): Filter[] {
  if (!text) return [];
  if (text.length > maxFilterLength) throw invalidField("$filter", `must have at most ${maxFilterLength} characters.`);
  let rest = text.trim();
  const take = (pattern: string): string[] | undefined => {
    const found = new RegExp(`^(?:${pattern}) *`, "i").exec(rest);
    rest = rest.slice(found?.[0].length);
    return found?.slice(1);
  };
  const joined = (operator: "and" | "or", operand: () => Filter): Filter => {
    const operands = [operand()];
    while (take(`${operator}(?=[ (])`)) operands.push(operand());
    return operands.length > 1 ? { operator, operands } : (operands[0] as Filter);
  };
  const expression = (depth: number): Filter => joined("or", () => joined("and", () => term(depth)));
  const term = (depth: number): Filter => {
    if (depth > maxFilterDepth) throw invalidField("$filter", `must nest at most ${maxFilterDepth} deep.`);
    if (take("not(?=[ (])")) return { operator: "not", operands: [term(depth + 1)] };
    if (!take("\\(")) return condition(take);
    const inner = expression(depth + 1);
    if (!take("\\)")) throw unsupportedFilter();
    return inner;
  };
  const filter = expression(0);
  if (rest !== "") throw unsupportedFilter();
  return "operands" in filter && filter.operator === "and" ? filter.operands : [filter];
}

function condition(take: (pattern: string) => string[] | undefined): Filter {
  const [field, operator = "", value = ""] = take(comparison) ?? [];
  if (field) return { field, operator: operator.toLowerCase(), value: unquote(value) };
  const [test, within = "", part = ""] = take(textTest) ?? [];
  if (test) return { field: within, operator: test.toLowerCase(), value: unquote(part) };
  const [member, list = ""] = take(membership) ?? [];
  if (!member) throw unsupportedFilter();
  return { field: member, operator: "in", values: (list.match(new RegExp(literal, "g")) ?? []).map(unquote) };
}

function unquote(value: string): string {
  return value.startsWith("'") ? value.slice(1, -1).replaceAll("''", "'") : value;
}

function unsupportedFilter(): Failure {
  return invalidField(
    "$filter",
    "only eq, ne, gt, ge, lt, le, in (…), contains(), startswith() and endswith(), with and, or and not, are supported.",
  );
}

function passes(row: object, filter: Filter): boolean {
  if ("operands" in filter) {
    const results = filter.operands.map((operand) => passes(row, operand));
    return filter.operator === "or" ? results.includes(true) : !results.includes(filter.operator === "not");
  }
  const actual = read(row, filter.field);
  if ("values" in filter) return filter.values.some((value) => value.toLowerCase() === actual);
  return tests[filter.operator]?.(actual, filter.value.toLowerCase()) ?? false;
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

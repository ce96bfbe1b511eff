import { type Expression, type SqlBool, sql } from "kysely";
import type { Job } from "../../api/routes/jobs.ts";
import type { ODataList, ODataQuery } from "../../api/routes/odata.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { type Condition, type Filter, parseFilter, parseOrder } from "../store/odata.ts";
import type { Store } from "../store/store.ts";
import { now } from "../store/tables.ts";
import { type JobRow, jobsKeptMs, tidyJobs } from "./records.ts";

// Every call of a process is a job, so a month of them can be millions: the database filters, sorts and pages.

const defaultPageSize = 1000;
const maxPageSize = 10_000;

const summaryColumns = [
  "id",
  "number",
  "folder_key",
  "kind",
  "target_id",
  "name",
  "state",
  "started_by",
  "created_at",
  "started_at",
  "ended_at",
] as const;

export type JobSummary = Pick<JobRow, (typeof summaryColumns)[number]>;

/** What a query can name. */
const fields = {
  Key: sql`id`,
  Id: sql`cast(number as bigint)`,
  State: sql`state`,
  ReleaseName: sql`name`,
  ReleaseKey: sql`case kind when 'process' then target_id end`,
  FolderKey: sql`folder_key`,
  Source: sql`case kind when 'process' then 'Manual' else 'RefreshTools' end`,
  Type: sql`cast('Unattended' as text)`,
  CreationTime: sql`created_at`,
  StartTime: sql`started_at`,
  EndTime: sql`ended_at`,
} satisfies Partial<Record<keyof Job, Expression<unknown>>>;

type Field = keyof typeof fields;

const operators: Record<string, string> = {
  eq: "is not distinct from",
  ne: "is distinct from",
  gt: ">",
  ge: ">=",
  lt: "<",
  le: "<=",
};

/** Newest first, unless the query has an order. */
export async function listJobs(
  store: Store,
  userId: string,
  folderKeys: string[],
  query: ODataQuery,
): Promise<ODataList<JobSummary>> {
  const { field = "CreationTime", isDescending = true } = parseOrder(query.$orderby) ?? {};
  const direction = isDescending ? "desc" : "asc";
  const matches = store.db
    .selectFrom("jobs")
    .where("folder_key", "in", folderKeys)
    // Old jobs are deleted a few at a time.
    .where(sql<SqlBool>`coalesce(ended_at >= ${now(-jobsKeptMs)}, true)`)
    .where((where) => where.and(parseFilter(query.$filter).map(toSql)));
  await tidyJobs(store);
  const total = matches.select(sql<number>`count(*)`.as("count"));
  const page = matches
    .select(summaryColumns)
    .orderBy(fields[fieldNamed("$orderby", field)], direction)
    .orderBy("id", direction)
    .limit(Math.min(query.$top ?? defaultPageSize, maxPageSize))
    .offset(query.$skip ?? 0);
  const [counted] = await store.driver.scan(userId, total.compile());
  const value = await store.driver.scan(userId, page.compile());
  return { "@odata.count": counted?.count, value: value as JobSummary[] };
}

function toSql(filter: Filter): Expression<SqlBool> {
  if ("operands" in filter) {
    const operands = filter.operands.map(toSql);
    if (filter.operator === "not") return sql`((${operands[0]}) is not true)`;
    return sql`(${sql.join(operands, sql.raw(` ${filter.operator} `))})`;
  }
  if (!("values" in filter)) return conditionToSql(filter);
  const { field, values } = filter;
  // Keys are stored in lower case, so this can use the index.
  if (fieldNamed("$filter", field) === "Key") return sql`id in (${sql.join(values.map((key) => key.toLowerCase()))})`;
  return toSql({ operator: "or", operands: [...new Set(values)].map((value) => ({ field, operator: "eq", value })) });
}

function conditionToSql({ field: typed, operator, value }: Condition): Expression<SqlBool> {
  const field = fieldNamed("$filter", typed);
  if (!(operator in operators)) {
    const [before, after] = [operator === "startswith" ? "" : "%", operator === "endswith" ? "" : "%"];
    const pattern = before + value.replace(/[!%_]/g, "!$&") + after;
    return sql`lower(cast(${fields[field]} as text)) like lower(${pattern}) escape '!'`;
  }
  const is = sql.raw(operators[operator] ?? "");
  if (value === "null") return sql`${fields[field]} ${is} null`;
  if (field.endsWith("Time")) return sql`${fields[field]} ${is} ${isoTime(value)}`;
  if (field !== "Id") return sql`lower(${fields[field]}) ${is} lower(${value})`;
  if (!/^\d{1,15}$/.test(value)) throw invalidField("$filter", "Id is a whole number.");
  return sql`${fields.Id} ${is} cast(${value} as bigint)`;
}

function isoTime(value: string): string {
  const time = /^\d{4}-\d\d-\d\d/.test(value) ? Date.parse(value) : Number.NaN;
  if (Number.isNaN(time)) throw invalidField("$filter", "a time is written like 2026-03-01T09:30:00Z.");
  return new Date(time).toISOString();
}

function fieldNamed(option: string, typed: string): Field {
  const names = Object.keys(fields) as Field[];
  const field = names.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (field) return field;
  throw invalidField(option, `a job has no field '${typed}'.${didYouMean(typed, names)}`, `Use ${names.join(", ")}.`);
}

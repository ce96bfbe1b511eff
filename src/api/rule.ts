import * as v from "valibot";
import { fields, text } from "./schema.ts";
import { matchesLoosely, toolNames } from "./tool-filter.ts";

export const ruleActions = ["deny", "approve", "limit"] as const;

export type RuleAction = (typeof ruleActions)[number];

const periods = {
  s: { unit: "second", ms: 1000 },
  m: { unit: "minute", ms: 60_000 },
  h: { unit: "hour", ms: 3_600_000 },
  d: { unit: "day", ms: 86_400_000 },
};

const rate = v.pipe(
  v.string(),
  v.regex(
    /^[1-9]\d{0,8}\/[smhd]$/,
    "must be a number of calls a second, minute, hour or day: 5/s, 60/m, 100/h or 500/d.",
  ),
);

const tool = v.pipe(
  text(1, 200),
  v.check((pattern) => !/[\s,?[\]{}|]/.test(pattern), "must be one name, in which only * stands for other text."),
);

/** With neither `user` nor `group`, a rule holds for everyone, admins too. */
export const newRule = v.pipe(
  fields({
    tool,
    action: v.picklist(ruleActions),
    rate: v.optional(rate),
    user: v.optional(text(1, 100)),
    group: v.optional(text(1, 100)),
    /** Each is stored as `user:<name>` or `group:<name>`. A bare name is accepted if only one of the two exists. */
    except: v.optional(v.pipe(v.array(text(1, 106)), v.maxLength(100, "must have at most 100 names."))),
  }),
  v.forward(
    v.check(({ action, rate }) => action !== "limit" || rate !== undefined, "is required for a limit, such as 60/m."),
    ["rate"],
  ),
  v.forward(
    v.check(({ action, rate }) => action === "limit" || rate === undefined, "is only for a limit."),
    ["rate"],
  ),
  v.forward(
    v.check(({ user, group }) => user === undefined || group === undefined, "cannot be given with a user."),
    ["group"],
  ),
);

export const maxRules = 200;

export const newRules = v.pipe(v.array(newRule), v.maxLength(maxRules, `must have at most ${maxRules} rules.`));

export type NewRule = v.InferOutput<typeof newRule>;

/** The id is made from the other fields, so a rule keeps it through `export` and `apply`. */
export type Rule = NewRule & { id: string };

/** The tools that an editor has marked as read-only, or as not, whatever their definitions say. */
export const readOnlyMarks = fields({ yes: toolNames, no: toolNames });

export type ReadOnlyMarks = v.InferOutput<typeof readOnlyMarks>;

export function coversTool(rule: { tool: string }, tool: string): boolean {
  return matchesLoosely(rule.tool, tool);
}

export function parseRate(written = ""): { calls: number; unit: string; ms: number } {
  return { calls: Number.parseInt(written, 10), ...periods[written.at(-1) as keyof typeof periods] };
}

/** Such as "60 calls a minute". */
export function describeRate(written?: string): string {
  const { calls, unit } = parseRate(written);
  return `${calls} ${calls === 1 ? "call" : "calls"} ${unit === "hour" ? "an" : "a"} ${unit}`;
}

/** Such as "everyone, except user ana". */
export function describeSubjects({ user, group, except = [] }: NewRule): string {
  const subjects = user ? `user ${user}` : group ? `group ${group}` : "everyone";
  const exceptions = except.map((subject) => subject.replace(":", " ")).join(", ");
  return exceptions ? `${subjects}, except ${exceptions}` : subjects;
}

import { coversTool, describeSubjects, maxRules, type NewRule, type Rule, type RuleAction } from "../../api/rule.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { Caller } from "../access/caller.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Db, Store } from "../store/store.ts";
import { foldName } from "../store/tables.ts";
import { changedNow } from "./registrations.ts";
import { noSuchServer, type StoredServer } from "./servers.ts";

// A server's rules are a column of its row, so a call has them at no cost.

interface Parties {
  server: StoredServer;
  caller: Caller;
}

export function hasRule({ server, caller }: Parties, action: RuleAction): boolean {
  return server.rules?.some((rule) => rule.action === action && coversCaller(rule, caller)) ?? false;
}

/** The rules of one kind that cover this caller's calls of this tool. */
export function rulesFor({ server, caller }: Parties, action: RuleAction, tool: string): Rule[] {
  return (server.rules ?? []).filter(
    (rule) => rule.action === action && coversTool(rule, tool) && coversCaller(rule, caller),
  );
}

/** A rule only ever restricts, so one for a group also covers someone who may be in it. */
function coversCaller({ user, group, except }: Rule, { userName, groups, hasUnknownGroups }: Caller): boolean {
  if (user !== undefined && user !== userName) return false;
  if (group !== undefined && !hasUnknownGroups && !groups.some(({ name }) => name === group)) return false;
  return !except?.includes(`user:${userName}`) && !groups.some(({ name }) => except?.includes(`group:${name}`));
}

/** Adding a rule that is there already changes nothing. */
export function addRule(store: Store, actor: Actor, server: StoredServer, given: NewRule): Promise<Rule> {
  return store.change(actor, eventOf("rule.create", server), async ({ db, describe, omit }) => {
    const [rules, rule] = [await readRules(db, server), await resolveRule(db, given)];
    describe({ detail: summaryOf(rule) });
    if (rules.some(({ id }) => id === rule.id)) omit();
    else if (rules.length < maxRules) await writeRules(db, server, [...rules, rule]);
    else {
      throw new Failure("conflict", `'${server.slug}' already has the limit of ${maxRules} rules.`, {
        instructions: "Cover several tools with one pattern, or several users with a group.",
      });
    }
    return rule;
  });
}

export function deleteRule(store: Store, actor: Actor, server: StoredServer, id: string): Promise<Rule> {
  return store.change(actor, eventOf("rule.delete", server), async ({ db, describe }) => {
    const rules = await readRules(db, server);
    const rule = rules.find((other) => other.id === id);
    if (!rule) {
      throw new Failure("not_found", `'${server.slug}' has no rule '${id}'.`, {
        instructions: `See 'uip agenthub mcp-rules list --mcp ${server.slug}'.`,
      });
    }
    describe({ detail: summaryOf(rule) });
    await writeRules(
      db,
      server,
      rules.filter((other) => other !== rule),
    );
    return rule;
  });
}

/** Rules as they are stored. Throws if one names a user or a group that does not exist, since it would never hold. */
export async function resolveRules(db: Db, given: NewRule[]): Promise<Rule[]> {
  const rules = new Map<string, Rule>();
  for (const [index, one] of given.entries()) {
    const rule = await resolveRule(db, one, `rules.${index}.`);
    rules.set(rule.id, rule);
  }
  return [...rules.values()];
}

/** The rules that name a user or a group, as `user:<name>` or `group:<name>`, by their servers. */
export async function rulesNaming(
  db: Db,
  subject: string,
): Promise<{ id: string; slug: string; rules: Rule[]; naming: Rule[] }[]> {
  const servers = db.selectFrom("servers").select(["id", "slug", "rules"]);
  return (await servers.where("rules", "is not", null).execute()).flatMap((server) => {
    const rules: Rule[] = JSON.parse(server.rules ?? "[]");
    const naming = rules.filter((rule) => isFor(rule, subject) || rule.except?.includes(subject));
    return naming.length > 0 ? [{ ...server, rules, naming }] : [];
  });
}

/** Takes a deleted user or group out of all rules, so that whoever takes the name next inherits no exception. */
export async function forgetSubject(db: Db, subject: string): Promise<void> {
  for (const server of await rulesNaming(db, subject)) {
    const kept = server.rules
      .filter((rule) => !isFor(rule, subject))
      .map((rule) => ({ ...rule, except: rule.except?.filter((other) => other !== subject) }));
    await writeRules(db, server, await resolveRules(db, kept));
  }
}

function isFor({ user, group }: Rule, subject: string): boolean {
  return user ? subject === `user:${user}` : !!group && subject === `group:${group}`;
}

async function resolveRule(db: Db, { tool, action, rate, user, group, except }: NewRule, field = ""): Promise<Rule> {
  const nameOf = async (kind: Kind, name: string | undefined): Promise<string | undefined> =>
    name && (await findSubject(db, `${kind}:${name}`, field + kind)).slice(kind.length + 1);
  const exceptions = new Set<string>();
  for (const name of except ?? []) exceptions.add(await findSubject(db, name, `${field}except`));
  const text = JSON.stringify({
    tool,
    action,
    rate,
    user: await nameOf("user", user),
    group: await nameOf("group", group),
    except: exceptions.size > 0 ? [...exceptions].sort() : undefined,
  });
  return { id: `${action}-${Bun.CryptoHasher.hash("sha256", text, "hex").slice(0, 8)}`, ...JSON.parse(text) };
}

const tablesOf = { user: "users", group: "user_groups" } as const;

type Kind = keyof typeof tablesOf;

/** Turns a name, with or without its kind, into `<kind>:<the stored spelling>`. */
async function findSubject(db: Db, given: string, field: string): Promise<string> {
  const [, prefix, name = ""] = /^(?:(user|group):)?(.*)$/s.exec(given) ?? [];
  const kinds = prefix ? [prefix as Kind] : (Object.keys(tablesOf) as Kind[]);
  const found: string[] = [];
  for (const kind of kinds) {
    const rows = await db.selectFrom(tablesOf[kind]).select("name").where("name_key", "=", foldName(name)).execute();
    found.push(...rows.map((row) => `${kind}:${row.name}`));
  }
  if (found.length > 1) throw invalidField(field, `'${name}' is a user and a group.`, `Write ${found.join(" or ")}.`);
  if (found[0]) return found[0];
  const known: string[] = [];
  for (const kind of kinds)
    known.push(...(await db.selectFrom(tablesOf[kind]).select("name").execute()).map((row) => row.name));
  throw invalidField(field, `there is no ${kinds.join(" or ")} '${name}'.${didYouMean(name, known)}`);
}

async function readRules(db: Db, { id, slug }: StoredServer): Promise<Rule[]> {
  const row = await db.selectFrom("servers").select("rules").where("id", "=", id).executeTakeFirst();
  if (!row) throw noSuchServer(slug);
  return JSON.parse(row.rules ?? "[]");
}

async function writeRules(db: Db, { id }: { id: string }, rules: Rule[]): Promise<void> {
  const changed = { rules: JSON.stringify(rules), ...changedNow() };
  await db.updateTable("servers").set(changed).where("id", "=", id).execute();
}

function eventOf(action: AuditEvent["action"], { slug, folderKey }: StoredServer): AuditEvent {
  return { action, target: slug, folderKey };
}

function summaryOf(rule: Rule): string {
  return `${rule.id}: ${rule.tool}${rule.rate ? ` at ${rule.rate}` : ""} for ${describeSubjects(rule)}`;
}

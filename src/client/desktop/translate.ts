import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { quote } from "shlex";
import * as v from "valibot";
import type { Pairs } from "../../api/pairs.ts";
import { validate } from "../../api/schema.ts";
import { commonFields } from "../../api/server.ts";
import { command } from "../../api/server-types/command.ts";
import { remote } from "../../api/server-types/remote.ts";
import type { ServerType } from "../../api/server-types/server-type.ts";
import { isEnabled, limitsTools, switchTool, type ToolFilter } from "../../api/tool-filter.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { readTextFile } from "../../files/read.ts";
import { isRecord } from "../../formats/json.ts";
import type { Settings } from "../servers/dialect.ts";
import type { ConfigEntry } from "./entries.ts";
import { type EntryFields, type OAuthFields, readFields } from "./entry-fields.ts";
import { inheritedVariables, rootsAsArguments } from "./inherited.ts";
import { expandHome, type GivenValues, Placeholders } from "./placeholders.ts";

/** An entry in a hub's terms. Its secrets are still in place. */
export interface Translation extends TranslatedSettings {
  type: ServerType;
  /** Values known to be secrets, wherever they appear. */
  secrets: string[];
}

/** The part of a translation that differs between a remote entry and a command. */
interface TranslatedSettings {
  settings: Settings;
  /** Sentences on what was filled in, added or left out. */
  notes: string[];
  /** Its OAuth settings, as flags of `is connections create`. */
  signInFlags?: string[];
}

interface TranslateOptions {
  given: GivenValues;
  /** Whether the server will run on this machine, where the entry's workspace is. */
  runsHere: boolean;
}

const maxEnvFileBytes = 1024 * 1024;

/** Throws a Failure that says why, for an entry that should not or cannot be imported. */
export async function translate(entry: ConfigEntry, { given, runsHere }: TranslateOptions): Promise<Translation> {
  if (!isRecord(entry.written)) throw cannotImport("It is not an object.");
  const written = readFields(entry.written);
  if (isUip(written)) throw cannotImport("It is uip itself.");
  if (entry.limits.disabledBy) throw cannotImport(`It is disabled by ${entry.limits.disabledBy}.`);
  if (written.obstacle) throw cannotImport(written.obstacle);

  const placeholders = new Placeholders(entry, given);
  const type: ServerType = written.url ? remote : command;
  const { settings, notes, signInFlags } = written.url
    ? await translateRemote(written, placeholders)
    : await translateCommand(written, placeholders, entry, runsHere);
  placeholders.refuseUnknown();

  const toolFilter = toolFilterOf(written, entry);
  if (toolFilter?.allow) notes.push(`Only these tools are enabled: ${toolFilter.allow.join(", ") || "none"}.`);
  if (toolFilter?.deny?.length) notes.push(`These tools are disabled: ${toolFilter.deny.join(", ")}.`);
  notes.push(...placeholders.notes, ...unfilledNotes(settings));
  if (written.leftOut.length > 0) notes.push(`Left out, as the client's own settings: ${written.leftOut.join(", ")}.`);
  return {
    type,
    settings: validate(v.object({ ...type.fields, toolFilter: commonFields.toolFilter }), {
      ...settings,
      ...(toolFilter && { toolFilter }),
    }),
    secrets: placeholders.secrets,
    notes,
    signInFlags,
  };
}

async function translateRemote(written: EntryFields, placeholders: Placeholders): Promise<TranslatedSettings> {
  const uri = await placeholders.fill(written.url ?? "");
  const headers = await fillPairs(written.headers, placeholders);
  const notes: string[] = [];
  for (const [header, variable] of Object.entries(written.headerVariables)) {
    const value = await placeholders.resolve(variable);
    if (value === undefined) notes.push(`The header ${header} is left out, since this shell does not set ${variable}.`);
    else headers[header] = value;
  }
  if (written.bearerVariable) headers.Authorization = `Bearer ${await placeholders.require(written.bearerVariable)}`;
  if (written.oauth.clientSecret) {
    notes.push(`Its client secret is not stored yet: have it in ${secretVariable(written.oauth)} when you sign in.`);
  }
  return { settings: { uri, headers }, notes, signInFlags: await signInFlagsOf(written.oauth, placeholders) };
}

async function signInFlagsOf(oauth: OAuthFields, placeholders: Placeholders): Promise<string[]> {
  const { callbackPort, redirectUri = callbackPort && `http://localhost:${Number(callbackPort)}/callback` } = oauth;
  const flags = await fillPairs(
    {
      "--client-id": oauth.clientId,
      "--client-secret": oauth.clientSecret && `env.${secretVariable(oauth)}`,
      "--scope": oauth.scope,
      "--redirect-uri": redirectUri,
      "--resource": oauth.resource,
      "--issuer": oauth.issuer,
      "--authorization-url": oauth.authorizationUrl,
      "--token-url": oauth.tokenUrl,
    },
    placeholders,
  );
  return Object.entries(flags).map(([flag, value]) => `${flag} ${quote(value)}`);
}

/** The command to sign in is printed, so it names a variable: the entry's own, if it uses one. */
function secretVariable({ clientSecret = "" }: OAuthFields): string {
  return /^(?:\$\{?(?:env:)?|\{env:)([A-Z_][A-Z\d_]*)\}?$/.exec(clientSecret)?.[1] ?? "CLIENT_SECRET";
}

async function translateCommand(
  written: EntryFields,
  placeholders: Placeholders,
  { name, folder }: ConfigEntry,
  runsHere: boolean,
): Promise<TranslatedSettings> {
  const { workspace } = placeholders;
  const fillPath = async (path: string): Promise<string> => expandHome(await placeholders.fill(path));
  const locate = async (path: string): Promise<string> => resolve(workspace ?? folder, await fillPath(path));
  const own = await fillPairs(written.env, placeholders);
  const envFile = written.envFile && (await locate(written.envFile));
  const cwd = written.cwd ? await locate(written.cwd) : runsHere ? workspace : undefined;
  // Keep `${NAME}` in arguments if the entry's `env` gives NAME its own value: mcp-remote or a shell expands it.
  const defined = Object.keys(own).filter(
    (variable) => !written.env[variable]?.replace("${", "$").includes(`$${variable}`),
  );
  const words = [await fillPath(written.words[0] ?? "")];
  for (const argument of written.words.slice(1)) words.push(await placeholders.fill(argument, defined));
  placeholders.refuseUnknown();

  const env = { ...(envFile && (parseEnv(await readTextFile(envFile, maxEnvFileBytes)) as Pairs)), ...own };
  const { passedVariables } = written;
  const { variables, notes } = await inheritedVariables({ name, words, env, passedVariables, runsHere }, placeholders);
  const roots = rootsAsArguments(words, workspace && resolve(workspace));
  if (envFile) notes.push(`Its variables include those that ${envFile} has now.`);
  if (cwd && !written.cwd) notes.push(`It starts in ${cwd}.`);
  if (roots.length > 0) notes.push(`It is given ${roots.join(", ")} in place of the client's roots.`);
  const settings = {
    command: words[0],
    arguments: [...words.slice(1), ...roots],
    ...(cwd && { cwd }),
    environmentVariables: { ...variables, ...env },
  };
  return { settings, notes };
}

/** A tool is enabled only if both the entry and the client's other settings leave it so. */
function toolFilterOf({ allowedTools, deniedTools }: EntryFields, { limits }: ConfigEntry): ToolFilter | undefined {
  const outer = limits.toolRules.reduce<ToolFilter>((filter, rule) => switchTool(filter, ...rule), {});
  const allow = allowedTools?.filter((tool) => isEnabled(outer, tool)) ?? outer.allow;
  const filter = { ...(allow && { allow }), deny: [...new Set([...(outer.deny ?? []), ...deniedTools])] };
  return limitsTools(filter) ? filter : undefined;
}

/** Another client's kind of placeholder is plain text to this one, but is rarely meant that way. */
function unfilledNotes({ headers, environmentVariables }: Settings): string[] {
  const unfilled = Object.entries({ ...headers, ...environmentVariables })
    .filter(([, value]) => /^(\w+ )?(\$[A-Z_][A-Z\d_]*|\$\{[^{}]+\}|\{(env|file):[^{}]+\}|%[A-Z_]+%)$/.test(value))
    .map(([name]) => name);
  if (unfilled.length === 0) return [];
  return [
    `Kept as text, though it looks like a placeholder: the value of ${unfilled.join(", ")}. --client says whose syntax to read.`,
  ];
}

async function fillPairs(
  written: Record<string, string | null | undefined>,
  placeholders: Placeholders,
): Promise<Pairs> {
  const filled: [string, string][] = [];
  for (const [name, value] of Object.entries(written)) {
    if (typeof value === "string") filled.push([name, await placeholders.fill(value)]);
  }
  return Object.fromEntries(filled);
}

/** The executable may have been installed under another name, but `install` always sets UIP_HOME. */
export function isUip({ words: [program = "", ...args], env }: EntryFields): boolean {
  if (program === process.execPath || /(^|[\\/])uip(\.exe|\.cmd)?$/i.test(program)) return true;
  return "UIP_HOME" in env && /^(mcp serve|agenthub mcp connect)\b/.test(args.join(" "));
}

export function cannotImport(why: string, instructions?: string): Failure {
  return new Failure("invalid_argument", why, { instructions });
}

import { homedir } from "node:os";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import * as v from "valibot";
import { splitArguments } from "../../api/arguments.ts";
import type { Pairs } from "../../api/pairs.ts";
import { validate } from "../../api/schema.ts";
import { command } from "../../api/server-types/command.ts";
import { remote } from "../../api/server-types/remote.ts";
import type { ServerType } from "../../api/server-types/server-type.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { readTextFile } from "../../files/read.ts";
import { isRecord, scalarText } from "../../formats/json.ts";
import type { Settings } from "../servers/dialect.ts";
import type { ConfigEntry } from "./entries.ts";
import { type GivenValues, Placeholders } from "./placeholders.ts";

/** An entry in a hub's terms. Its secrets are still in place. */
export interface Translation {
  type: ServerType;
  settings: Settings;
  /** Values known to be secrets, wherever they appear. */
  secrets: string[];
  /** The entry's fields that a hub has no use for. */
  leftOut: string[];
}

interface TranslateOptions {
  given: GivenValues;
  /** Whether the server will run on this machine, where the entry's workspace is. */
  runsHere: boolean;
}

const maxEnvFileBytes = 1024 * 1024;

const scalar = v.pipe(v.unknown(), v.transform(scalarText), v.string("must be text."));
const pairs = v.optional(v.record(v.string(), v.nullable(scalar)), {});
const entrySchema = v.object({
  type: v.optional(v.string()),
  command: v.optional(v.string()),
  args: v.optional(v.array(scalar), []),
  env: pairs,
  envFile: v.optional(v.string()),
  cwd: v.optional(v.string()),
  url: v.optional(v.string()),
  headers: pairs,
  disabled: v.optional(v.boolean()),
  sandboxEnabled: v.optional(v.boolean()),
  headersHelper: v.optional(v.string()),
});

type EntryFields = v.InferOutput<typeof entrySchema>;

/** Throws a Failure that says why, for an entry that should not or cannot be imported. */
export async function translate(entry: ConfigEntry, { given, runsHere }: TranslateOptions): Promise<Translation> {
  if (!isRecord(entry.written)) throw cannotImport("It is not an object.");
  const written = validate(entrySchema, entry.written);
  if (isUip(written)) throw cannotImport("It is uip itself.");
  if (written.disabled || entry.turnedOff) throw cannotImport("It is disabled in the config.");
  if (written.sandboxEnabled) throw cannotImport("It runs in VS Code's sandbox, and a hub would run it without one.");
  if (written.headersHelper)
    throw cannotImport("Its headers come from a program (headersHelper), which a hub cannot run.");
  if (!written.command && !written.url) throw cannotImport("It has neither a command nor a url.");

  const placeholders = new Placeholders(entry, given);
  const isRemote = written.url !== undefined && (!written.command || (written.type ?? "stdio") !== "stdio");
  const settings = isRemote
    ? { uri: placeholders.fill(written.url ?? ""), headers: fillPairs(written.headers, placeholders) }
    : await launchSettings(written, placeholders, entry.folder, runsHere);
  placeholders.refuseUnknown();

  const used = ["type", "disabled", ...(isRemote ? ["url", "headers"] : ["command", "args", "env", "envFile", "cwd"])];
  const type: ServerType = isRemote ? remote : command;
  return {
    type,
    settings: validate(v.object(type.fields), settings),
    secrets: placeholders.secrets,
    leftOut: Object.keys(entry.written).filter((field) => !used.includes(field)),
  };
}

async function launchSettings(
  written: EntryFields,
  placeholders: Placeholders,
  configFolder: string,
  runsHere: boolean,
): Promise<Settings> {
  const fillPath = (path: string): string => placeholders.fill(path).replace(/^~(?=[\\/]|$)/, homedir);
  const locate = (path: string): string => resolve(placeholders.workspace ?? configFolder, fillPath(path));
  const env = fillPairs(written.env, placeholders);
  const envFile = written.envFile && locate(written.envFile);
  const cwd = written.cwd ? locate(written.cwd) : runsHere ? placeholders.workspace : undefined;
  const [program = "", ...args] = commandWords(written);
  // Keep `${NAME}` in arguments if the entry's `env` gives NAME its own value: mcp-remote or a shell expands it.
  const defined = Object.keys(env).filter((name) => !written.env[name]?.includes(`\${${name}`));
  const settings = {
    command: fillPath(program),
    arguments: args.map((argument) => placeholders.fill(argument, defined)),
    ...(cwd && { cwd }),
  };
  placeholders.refuseUnknown();
  const fromFile = envFile ? (parseEnv(await readTextFile(envFile, maxEnvFileBytes)) as Pairs) : {};
  return { ...settings, environmentVariables: { ...fromFile, ...env } };
}

/** Cursor takes a whole command line as the command. A path with spaces in it is not one. */
function commandWords({ command = "", args }: EntryFields): string[] {
  const isLine = args.length === 0 && /^[\w.-]+\s/.test(command);
  return (isLine && splitArguments(command)) || [command, ...args];
}

function fillPairs(written: EntryFields["env"], placeholders: Placeholders): Pairs {
  return Object.fromEntries(
    Object.entries(written).flatMap(([name, value]) => (value === null ? [] : [[name, placeholders.fill(value)]])),
  );
}

/** The executable may have been installed under another name, but `install` always sets UIP_HOME. */
function isUip(written: EntryFields): boolean {
  const [program = "", ...args] = commandWords(written);
  if (program === process.execPath || /(^|[\\/])uip(\.exe|\.cmd)?$/i.test(program)) return true;
  return "UIP_HOME" in written.env && /^(mcp serve|agenthub mcp connect)\b/.test(args.join(" "));
}

export function cannotImport(why: string, instructions?: string): Failure {
  return new Failure("invalid_argument", why, { instructions });
}

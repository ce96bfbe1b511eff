import { existsSync } from "node:fs";
import { agentHub } from "../../api/route.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { isRecord, recordIn } from "../../formats/json.ts";
import type { App } from "./apps.ts";
import { blankConfig, type Config, type Edit, editConfig, readConfig } from "./config-file.ts";
import { readFields } from "./entry-fields.ts";
import { isUip } from "./translate.ts";

interface EntryChange {
  path: string;
  /** The keys that lead to the object of servers. */
  section: string[];
  name: string;
  entry: Record<string, unknown>;
  /** Fields that a new entry gets, and that an old one keeps as it has them. */
  defaults?: App["defaults"];
  /** Whether a different entry of that name may be replaced. */
  force: boolean;
  /** Gets the fields that would be removed, before anything is written. Throws to refuse. */
  confirm?(removed: string[]): void;
}

interface EntryOutcome {
  status: "added" | "replaced" | "unchanged";
  /** The user's own fields and variables, which the replaced entry still has. */
  kept?: string[];
  removed?: string[];
}

/** These say how to reach a remote server, so a new command replaces them. */
const addressFields = ["url", "httpUrl", "serverUrl", "type", "transport"];
/** Some clients refuse these in an entry that has a command. */
const remoteFields =
  /^(headers|headersHelper|(env_)?http_headers(_helper)?|bearer_token(_env_var)?|auth|oauth\w*|scopes)$/;
/** These say how to start a program, so a URL replaces them. */
const launchFields = ["command", "args", "cwd", "env", "environment", "env_vars", "envFile"];
const folderVariable = /^UIPATH_FOLDER_(KEY|PATH)$/;

export function readOrBlank(path: string): Promise<Config> {
  return existsSync(path) ? readConfig(path) : blankConfig(path);
}

/** Puts one entry in a config. It leaves the rest of the file, and what the user added to the entry, as it is. */
export async function putEntry(change: EntryChange): Promise<EntryOutcome> {
  const { path, section, name, entry, defaults, force, confirm } = change;
  const config = await readOrBlank(path);
  const entries = sectionOf(config, section);
  const old = Object.hasOwn(entries, name) ? entries[name] : undefined;
  const { edits, kept, removed } = isRecord(old)
    ? merge(old, entry, defaults)
    : { edits: [{ at: [], value: { ...entry, ...defaults } }], kept: [], removed: [] };
  if (edits.length === 0) return { status: "unchanged" };
  if (old !== undefined && !force) {
    const losing = removed.length > 0 ? ` --yes, which removes its ${removed.join(", ")}` : "";
    throw new Failure("conflict", `${path} already has a different server named '${name}'.`, {
      instructions: `Replace it with --force${losing}, or keep both with --name <another name>.`,
    });
  }
  if (removed.length > 0) confirm?.(removed);
  await editConfig(
    config,
    edits.map(({ at, value }) => ({ at: [...section, name, ...at], value })),
  );
  return old === undefined ? { status: "added" } : { status: "replaced", kept, removed };
}

/** If the entry holds more than `install` writes, `confirm` is told what would be lost, and throws to refuse. */
export async function removeEntry(
  config: Config,
  section: string[],
  name: string,
  confirm: (loss: string) => void,
): Promise<{ status: "removed" | "unchanged"; others: string[] }> {
  const entries = sectionOf(config, section);
  const others = Object.keys(entries).filter((other) => other !== name);
  if (!Object.hasOwn(entries, name)) return { status: "unchanged", others };
  const entry = recordIn(entries[name]);
  const fields = readFields(entry);
  const isOurs = isUip(fields) || fields.url?.includes(`${agentHub}/mcp/`);
  const own = Object.keys(entry).filter((field) => remoteFields.test(field) || holdsOwnVariables(field, entry[field]));
  if (!isOurs) confirm(`'${name}', which uip did not write`);
  else if (own.length > 0) confirm(`'${name}' with its ${own.join(", ")}`);
  await editConfig(config, [{ at: [...section, name] }]);
  return { status: "removed", others };
}

function sectionOf({ path, value }: Config, section: string[]): Record<string, unknown> {
  return section.reduce((parent, key) => {
    const { [key]: child = {} } = parent;
    if (isRecord(child)) return child;
    throw new Failure("invalid_argument", `In ${path}, '${key}' is not an object.`, {
      instructions: `Make it "${key}": {}, or remove it. The file was not changed.`,
    });
  }, value);
}

function merge(
  old: Record<string, unknown>,
  entry: Record<string, unknown>,
  defaults: App["defaults"] = {},
): { edits: Edit[]; kept: string[]; removed: string[] } {
  const isUrl = !("command" in entry);
  const edits: Edit[] = [];
  const kept: string[] = [];
  const removed: string[] = [];
  const set = (at: string[], before: unknown, value: unknown): void => {
    if (!Bun.deepEquals(before, value)) edits.push({ at, value });
  };
  for (const [field, value] of Object.entries(entry)) {
    const before = old[field];
    if (!isRecord(value) || !isRecord(before)) {
      set([field], before, value);
      continue;
    }
    for (const [variable, text] of Object.entries(value)) set([field, variable], before[variable], text);
    // An old folder key would win over a new folder path.
    const namesFolder = Object.keys(value).some((variable) => folderVariable.test(variable));
    for (const variable of Object.keys(before).filter((other) => !(other in value))) {
      if (namesFolder && folderVariable.test(variable)) edits.push({ at: [field, variable] });
      else kept.push(`${field}.${variable}`);
    }
  }
  for (const [field, value] of Object.entries(defaults)) if (!(field in old)) edits.push({ at: [field], value });
  for (const field of Object.keys(old).filter((other) => !(other in entry))) {
    const isRemote = remoteFields.test(field);
    const isLaunch = isUrl && launchFields.includes(field);
    const isAddress = addressFields.includes(field) && (isUrl || old[field] !== "stdio");
    if (isRemote || (isLaunch && holdsOwnVariables(field, old[field]))) removed.push(field);
    if (isRemote || isLaunch || isAddress) edits.push({ at: [field] });
    else kept.push(field);
  }
  // Zed once kept a server's variables inside its command.
  if (isRecord(old.command) && old.command.env) removed.push("command.env");
  return { edits, kept, removed };
}

/** Whether a field has variables besides those that `install` itself sets. */
function holdsOwnVariables(field: string, value: unknown): boolean {
  return (
    field.startsWith("env") &&
    (!isRecord(value) || Object.keys(value).some((name) => name !== "UIP_HOME" && !folderVariable.test(name)))
  );
}

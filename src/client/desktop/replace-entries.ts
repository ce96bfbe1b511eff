import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { privateDirectory, uipHome } from "../../files/home.ts";
import { listIn, recordIn } from "../../formats/json.ts";
import type { App } from "./apps.ts";
import { type Config, type Edit, editConfig, readConfig, valueAt } from "./config-file.ts";
import type { ConfigEntry } from "./entries.ts";

interface Replacement {
  path: string;
  moved: ConfigEntry[];
  name: string;
  entry: Record<string, unknown>;
  defaults?: App["defaults"];
}

/** Puts one entry in the place of those that were moved, in one write, once a copy of the file is safe. */
export async function replaceEntries(change: Replacement): Promise<{ copy: string; removed: string[] }> {
  const { path, moved, name, entry, defaults } = change;
  // Read again, since the client may have saved the file during the import. An entry that it changed stays.
  const config = await readConfig(path, moved[0]?.client === "codex" ? "toml" : undefined);
  const gone = moved.filter((one) => Bun.deepEquals(valueAt(config, [...one.section, one.name]), one.written));
  const removals: Edit[] = gone.map((one) => ({ at: [...one.section, one.name] }));

  // If only some of Claude Code's projects had servers, only those projects get the entry.
  const userWide = moved.find(({ project }) => project === undefined);
  const sections = userWide ? [userWide.section] : [...new Set(moved.map(({ section }) => section))];
  const additions = sections.flatMap((section): Edit[] => {
    const at = [...section, name];
    const old = valueAt(config, at);
    if (old === undefined || removals.some((removal) => Bun.deepEquals(removal.at, at)))
      return [{ at, value: { ...entry, ...defaults } }];
    if (["command", "args"].every((field) => Bun.deepEquals(recordIn(old)[field], entry[field]))) return [];
    throw new Failure("conflict", `${path} already has a different server named '${name}'.`, {
      instructions: "The servers are registered, and the config is as it was. Run it again with --name <another name>.",
    });
  });

  const copy = keepCopy(path, userWide?.workspace !== undefined);
  await editConfig(config, [...removals, ...additions, ...dropUnusedInputs(config, gone)]);
  return { copy, removed: gone.map((one) => one.name) };
}

/** VS Code's inputs may hold a secret as their default. Those that only the moved servers used go with them. */
function dropUnusedInputs(config: Config, gone: ConfigEntry[]): Edit[] {
  const uses = (value: unknown, id: unknown): number => JSON.stringify(value).split(`\${input:${id}}`).length - 1;
  const written = gone.map((entry) => entry.written);
  return [["inputs"], ["mcp", "inputs"]].flatMap((at) => {
    const inputs = listIn(valueAt(config, at));
    const kept = inputs.filter((input) => {
      const { id } = recordIn(input);
      return uses(written, id) === 0 || uses(config.value, id) > uses(written, id);
    });
    return kept.length < inputs.length ? [{ at, value: kept }] : [];
  });
}

/** Copies a config beside itself. A project's copy goes to $UIP_HOME instead, so that its secrets are not committed. */
function keepCopy(path: string, isInProject: boolean): string {
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  try {
    const directory = isInProject ? privateDirectory(join(uipHome(), "configs")) : dirname(path);
    const copy = join(directory, `${basename(path)}.${time}.bak`);
    writeFileSync(copy, readFileSync(path), { mode: 0o600, flag: "wx", flush: true });
    return copy;
  } catch (error) {
    throw new Failure("configuration_error", `Cannot keep a copy of ${path}: ${messageOf(error)}`, {
      instructions: "The servers are registered, and the config is as it was. Check the permissions of its folder.",
      cause: error,
    });
  }
}

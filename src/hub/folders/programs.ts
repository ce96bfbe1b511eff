import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Pairs } from "../../api/pairs.ts";
import { valuesToScrub } from "../../api/secret-values.ts";
import { resolveExecutable } from "../../children/executable.ts";
import type { Launch } from "../../children/program.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { privateDirectory } from "../../files/home.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { resolveAssets } from "./assets.ts";

/** What a `command` server or a process runs. */
export interface Program {
  command: string;
  arguments?: string[];
  environmentVariables?: Pairs;
  cwd?: string;
  /** Where the command was found when it was saved, and the PATH that found it. */
  executable?: string;
  searchPath?: string;
}

/**
 * Resolves the command and `cwd` against the caller's shell when saving, so that the program starts the same way for
 * every caller.
 */
export function resolveProgram(
  hub: Pick<Hub, "store" | "paths">,
  caller: Caller,
  given: Program,
  stored: Program | undefined,
): { program: Program; warnings: string[] } {
  const { shell } = caller;
  const cwd = given.cwd ? resolve(shell?.cwd ?? "", given.cwd) : undefined;
  if (given.cwd && !shell && !isAbsolute(given.cwd))
    throw invalidField("cwd", "must be an absolute path on the hub's machine.");
  // Replicas may differ from one another, so each looks for the command when it starts it.
  if (hub.store.driver.isShared) return { program: { ...given, cwd }, warnings: [] };
  if (cwd && cwd !== stored?.cwd && !(existsSync(cwd) && statSync(cwd).isDirectory())) {
    throw invalidField("cwd", `${cwd} is not a directory.`);
  }

  // An update from a shell with another PATH must not move a command that it did not change.
  const isUnchanged = stored?.command === given.command && stored.cwd === cwd && existsSync(stored.executable ?? "");
  const searchPath = isUnchanged ? stored.searchPath : (shell?.path ?? process.env.PATH ?? "");
  const find = (from: string | undefined): string | undefined =>
    from === undefined
      ? undefined
      : resolveExecutable(given.command, given.environmentVariables?.PATH ?? searchPath ?? "", from);
  const executable = isUnchanged ? stored.executable : (find(cwd) ?? find(shell?.cwd ?? hub.paths.work));

  const remedy = /^[\w.-]+\s/.test(given.command) ? "its arguments are given apart from it (--arg)" : "it is installed";
  const warnings = executable ? [] : [`'${given.command}' was not found, so it will not start until ${remedy}.`];
  const isNearby = (argument: string): boolean =>
    !!shell && /[./]/.test(argument) && !isAbsolute(argument) && existsSync(join(shell.cwd, argument));
  const relative = cwd ? undefined : given.arguments?.find(isNearby);
  if (relative)
    warnings.push(
      `'${relative}' is a relative path, but the program runs in a folder of its own. Give --cwd, or an absolute path.`,
    );
  return { program: { ...given, cwd, executable, searchPath }, warnings };
}

export async function launchOf(
  hub: Pick<Hub, "store" | "paths">,
  caller: Caller,
  owner: { id: string; folderKey: string },
  program: Program,
): Promise<Launch> {
  const { resolved, secrets } = await resolveAssets(hub.store, caller, owner.folderKey, program);
  // A program that was saved before the hub moved to replicas has the PATH of a machine that may not be this one.
  const searchPath = hub.store.driver.isShared
    ? program.searchPath && `${program.searchPath}${delimiter}${process.env.PATH}`
    : program.searchPath;
  return {
    command: program.executable && existsSync(program.executable) ? program.executable : program.command,
    args: resolved.arguments ?? [],
    env: { ...(searchPath && { PATH: searchPath }), ...resolved.environmentVariables },
    cwd: program.cwd ?? privateDirectory(join(hub.paths.work, owner.id)),
    secrets: [...secrets, ...valuesToScrub(resolved)],
  };
}

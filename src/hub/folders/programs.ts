import { existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { ConfinementFields } from "../../api/confinement.ts";
import type { Pairs } from "../../api/pairs.ts";
import { valuesToScrub } from "../../api/secret-values.ts";
import type { Isolation } from "../../api/server.ts";
import { isHidden } from "../../children/confinement/confine.ts";
import type { Confinement } from "../../children/confinement/plan.ts";
import { confinementMethod, isConfined, whyUnenforceable } from "../../children/confinement/probe.ts";
import { resolveExecutable } from "../../children/executable.ts";
import type { Launch } from "../../children/program.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { backupsWithKey, type HubPaths } from "../store/paths.ts";
import { resolveAssets } from "./assets.ts";
import { workDirectory } from "./work-directories.ts";

/** What a `command` server or a process runs. */
export interface Program extends ConfinementFields {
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
export async function resolveProgram(
  hub: Pick<Hub, "store" | "paths">,
  caller: Caller,
  typed: Program,
  stored: Program | undefined,
): Promise<{ program: Program; warnings: string[] }> {
  const { shell } = caller;
  const given = withAbsolutePaths(hub.paths, shell?.cwd, typed);
  const { cwd } = given;
  if (given.unconfined && (given.noNetwork || limitsOf(given).only)) {
    throw invalidField(
      "unconfined",
      "cannot go with allowed paths or no network.",
      "Lift those with --allow-read '' --allow-write '' --network, or confine it with --no-unconfined.",
    );
  }
  // Replicas may differ from one another, so each looks for the command when it starts it.
  if (hub.store.driver.isShared) return { program: given, warnings: [] };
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
  for (const path of [...(given.allowRead ?? []), ...(given.allowWrite ?? [])]) {
    if (!existsSync(path))
      warnings.push(`${path} does not exist, and is allowed only if it does when the program starts.`);
  }
  const program = { ...given, executable, searchPath };
  const obstacle = await whyUnconfinable(hub.paths, program);
  if (obstacle) warnings.push(`It will not start: ${obstacle}.`);
  return { program, warnings };
}

function withAbsolutePaths(paths: HubPaths, base: string | undefined, program: Program): Program {
  const absolute = (field: string, path: string): string => {
    if (path.startsWith("~") || (!base && !isAbsolute(path)))
      throw invalidField(field, "must be an absolute path on the hub's machine.");
    const resolved = resolve(base ?? "", path);
    if (program.unconfined || !isHidden(resolved, hiddenFrom(paths))) return resolved;
    throw invalidField(
      field,
      `${resolved} is among the hub's own files, which programs cannot reach.`,
      `Choose a path outside ${paths.home}.`,
    );
  };
  return {
    ...program,
    cwd: program.cwd ? absolute("cwd", program.cwd) : undefined,
    allowRead: program.allowRead?.map((path) => absolute("allowRead", path)),
    allowWrite: program.allowWrite?.map((path) => absolute("allowWrite", path)),
  };
}

/** Whose working directory a server's child gets: see `workDirectory`. */
export function directoryOwnerOf(server: { id: string; isolation: Isolation }, caller: Caller): string {
  return server.isolation === "shared" ? server.id : caller.userId;
}

interface LaunchOptions {
  /** Whose working directory it gets. By default, the caller's. */
  directoryOwnerId?: string;
  /** Further directories under $UIP_HOME that the child may use. They must exist. */
  opened?: Confinement["own"];
}

export async function launchOf(
  hub: Pick<Hub, "store" | "paths">,
  caller: Caller,
  owner: { id: string; folderKey: string },
  program: Program,
  { directoryOwnerId = caller.userId, opened = { write: [], read: [] } }: LaunchOptions = {},
): Promise<Launch> {
  const cwd = program.cwd ?? workDirectory(hub, owner.id, directoryOwnerId);
  const own = { ...opened, write: program.cwd ? opened.write : [cwd, ...opened.write] };
  const confinement = await confinementFor(hub.paths, program, own);
  const { resolved, secrets } = await resolveAssets(hub.store, caller, owner.folderKey, program);
  // A program that was saved before the hub moved to replicas has the PATH of a machine that may not be this one.
  const searchPath = hub.store.driver.isShared
    ? program.searchPath && `${program.searchPath}${delimiter}${process.env.PATH}`
    : program.searchPath;
  return {
    command: program.executable && existsSync(program.executable) ? program.executable : program.command,
    args: resolved.arguments ?? [],
    env: { ...(searchPath && { PATH: searchPath }), ...resolved.environmentVariables },
    cwd,
    confinement,
    secrets: [...secrets, ...valuesToScrub(resolved)],
  };
}

async function confinementFor(
  paths: HubPaths,
  program: Program,
  own: Confinement["own"],
): Promise<Launch["confinement"]> {
  if (program.unconfined) return undefined;
  const obstacle = await whyUnconfinable(paths, program);
  if (obstacle) {
    throw new Failure("configuration_error", `The program was not started: ${obstacle}.`, {
      instructions: "An admin can change that with 'uip agenthub mcp update' or 'uip or processes update'.",
    });
  }
  const method = await confinementMethod();
  const alsoHidden = (): string[] => backupsWithKey(paths);
  return method && { method, hidden: hiddenFrom(paths), alsoHidden, own, ...limitsOf(program) };
}

async function whyUnconfinable(paths: HubPaths, program: Program): Promise<string | undefined> {
  const isClosed = program.cwd && isHidden(program.cwd, hiddenFrom(paths)) && (await isConfined(program));
  return isClosed ? "its --cwd is among the hub's own files" : whyUnenforceable(limitsOf(program));
}

function limitsOf({ allowRead = [], allowWrite = [], noNetwork }: Program): Pick<Confinement, "only" | "network"> {
  const isListed = allowRead.length + allowWrite.length > 0;
  return { only: isListed ? { read: allowRead, write: allowWrite } : undefined, network: !noNetwork };
}

/** The directories inside the home are named too, since each may be a symlink to another disk. */
function hiddenFrom({ home, directory, work }: HubPaths): string[] {
  return [home, directory, work, join(home, "logins")];
}

import type { Flags } from "../../api/flags.ts";
import type { Invocation } from "../../cli/command.ts";
import type { Client } from "../../client/client.ts";
import { findFolderByPath, isGuid, listFolders } from "../../client/folders.ts";
import { requireLogin, uipFor, usesEnvironment } from "../../client/logins.ts";
import { Failure } from "../../system/failure.ts";
import { connect, loginFlags } from "./connect.ts";

export { findFolder } from "../../client/folders.ts";

export const folderFlags = {
  "folder-key": { type: "string", description: "The folder's key", valueHint: "guid" },
  "folder-path": { type: "string", description: "The folder's full path, or its name", valueHint: "path" },
  ...loginFlags,
} as const satisfies Flags;

export const allFoldersFlag = {
  "all-folders": { type: "boolean", description: "Look in every folder that you can see" },
} as const satisfies Flags;

interface FolderArgs {
  "folder-key"?: string;
  "folder-path"?: string;
  "all-folders"?: boolean;
}

/** A folder to work in. Its path is known unless it was given by key. */
export interface ChosenFolder {
  key: string;
  path?: string;
}

export type FolderChoice = { key: string } | { path: string };

const foldersAtOnce = 8;

/** Connects, and finds the folder named by the flags, else by the environment, else by the login's default. */
export async function connectToFolder(
  invocation: Invocation<FolderArgs>,
): Promise<{ client: Client; folderKey: string }> {
  const choice = requireFolderChoice(invocation);
  const client = await connect(invocation);
  return { client, folderKey: (await resolveFolder(client, choice)).key };
}

/** The rows of one folder or, with --all-folders, of all. There, a folder that fails is a warning, unless all do. */
export async function acrossFolders<Row>(
  invocation: Invocation<FolderArgs>,
  read: (client: Client, folder: ChosenFolder) => Promise<Row[]>,
): Promise<Row[]> {
  const { args, log, progress } = invocation;
  const choice = args["all-folders"] ? undefined : requireFolderChoice(invocation);
  if (!choice && (args["folder-key"] ?? args["folder-path"]) !== undefined) {
    throw conflicting("--all-folders cannot be combined with --folder-key or --folder-path.");
  }
  const client = await connect(invocation);
  if (choice) return read(client, await resolveFolder(client, choice));

  const folders = await listFolders(client);
  progress(`Reading ${folders.length} folders`);
  const rows: Row[][] = [];
  const skipped: { path: string; failure: Failure }[] = [];
  const queue = folders.entries();
  const work = async (): Promise<void> => {
    for (const [index, { Key: key, FullyQualifiedName: path }] of queue) {
      try {
        rows[index] = await read(client, { key, path });
      } catch (failure) {
        if (!(failure instanceof Failure) || failure.code === "cancelled" || failure.code === "unauthenticated")
          throw failure;
        skipped.push({ path, failure });
      }
    }
  };
  await Promise.all(Array.from({ length: foldersAtOnce }, work));
  if (skipped[0] && skipped.length === folders.length) throw skipped[0].failure;
  for (const { path, failure } of skipped) log.warn(`Skipped the folder '${path}': ${failure.message}`);
  return rows.flat();
}

/** What a pair of flags such as --target-folder-key and --target-folder-path asks for, if anything. */
export function folderChoiceIn(
  key: string | undefined,
  path: string | undefined,
  prefix = "--folder",
): FolderChoice | undefined {
  if (key !== undefined && path !== undefined)
    throw conflicting(`${prefix}-key cannot be combined with ${prefix}-path.`);
  if (key !== undefined) return keyChoice(key, `${prefix}-key`, `${prefix}-path`);
  return path === undefined ? undefined : { path };
}

/** A key is taken on trust, which saves a request and serves a login that may not list folders. */
export async function resolveFolder(client: Client, choice: FolderChoice): Promise<ChosenFolder> {
  if ("key" in choice) return choice;
  const { Key, FullyQualifiedName } = await findFolderByPath(client, choice.path);
  return { key: Key, path: FullyQualifiedName };
}

function requireFolderChoice({ args, profile }: Invocation<FolderArgs>): FolderChoice {
  const flagged = folderChoiceIn(args["folder-key"], args["folder-path"]);
  if (flagged) return flagged;
  const saved = usesEnvironment(profile) ? undefined : requireLogin(profile).folder;
  const { UIPATH_FOLDER_KEY: key, UIPATH_FOLDER_PATH: path } = process.env;
  if (key) return keyChoice(key, "UIPATH_FOLDER_KEY", "UIPATH_FOLDER_PATH");
  if (path) return { path };
  if (saved) return isGuid(saved) ? { key: saved.toLowerCase() } : { path: saved };
  const setDefault = usesEnvironment(profile)
    ? "UIPATH_FOLDER_PATH"
    : `'${uipFor(profile, "config set folder <path>")}'`;
  throw new Failure("invalid_argument", "A folder is required.", {
    reason: "MissingInput",
    instructions: `Pass --folder-path or --folder-key, or set a default with ${setDefault}. '${uipFor(profile, "or folders list")}' shows the folders.`,
  });
}

function keyChoice(key: string, source: string, sourceOfPath: string): FolderChoice {
  if (isGuid(key.trim())) return { key: key.trim().toLowerCase() };
  throw new Failure("invalid_argument", `${source} must be a GUID, and '${key}' is not one.`, {
    reason: "InvalidFolderKey",
    instructions: `Use ${sourceOfPath} for a folder's name or path. 'uip or folders list' shows the keys.`,
  });
}

function conflicting(message: string): Failure {
  return new Failure("invalid_argument", message, {
    reason: "ConflictingInput",
    instructions: "Pass only one of them.",
  });
}

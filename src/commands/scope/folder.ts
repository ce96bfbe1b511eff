import type { Flags } from "../../api/flags.ts";
import { isGuid } from "../../api/schema.ts";
import type { Invocation } from "../../cli/command.ts";
import { conflictingInput, missingInput } from "../../cli/input.ts";
import type { Client } from "../../client/client.ts";
import { findFolderByPath } from "../../client/folders.ts";
import { requireLogin, uipFor, usesEnvironment } from "../../client/logins.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { connect, loginValidityFlag } from "./connect.ts";

export const folderFlags = {
  "folder-key": { type: "string", description: "The folder's key", valueHint: "guid" },
  "folder-path": { type: "string", description: "The folder's full path, or its name", valueHint: "path" },
  ...loginValidityFlag,
} as const satisfies Flags;

export interface FolderArgs {
  "folder-key"?: string;
  "folder-path"?: string;
}

type FolderChoice = { key: string } | { path: string };

/** Connects, and finds the folder named by the flags, else by the environment, else by the login's default. */
export async function connectToFolder(
  invocation: Invocation<FolderArgs>,
): Promise<{ client: Client; folderKey: string }> {
  const choice = requireFolderChoice(invocation);
  const client = await connect(invocation);
  return { client, folderKey: await folderKeyOf(client, choice) };
}

/** For a command whose folder is optional. Only a flag names one: defaults are ignored. */
export async function connectToAnyFolder(
  invocation: Invocation<FolderArgs>,
): Promise<{ client: Client; folderKey: string | undefined }> {
  const choice = folderChoiceIn(invocation.args["folder-key"], invocation.args["folder-path"]);
  const client = await connect(invocation);
  return { client, folderKey: choice && (await folderKeyOf(client, choice)) };
}

/** What a pair of flags such as --target-folder-key and --target-folder-path asks for, if anything. */
export function folderChoiceIn(
  key: string | undefined,
  path: string | undefined,
  prefix = "--folder",
): FolderChoice | undefined {
  if (key !== undefined && path !== undefined) throw conflictingInput(`${prefix}-key`, `${prefix}-path`);
  if (key !== undefined) return keyChoice(key, `${prefix}-key`, `${prefix}-path`);
  return path === undefined ? undefined : { path };
}

/** A key is not looked up. That saves a request, and works for a login that may not list folders. */
export async function folderKeyOf(client: Client, choice: FolderChoice): Promise<string> {
  return "key" in choice ? choice.key : (await findFolderByPath(client, choice.path)).Key;
}

export function requireFolderChoice({ args, profile }: Invocation<FolderArgs>): FolderChoice {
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
  throw missingInput(
    "A folder is required.",
    `Pass --folder-path or --folder-key, or set a default with ${setDefault}. '${uipFor(profile, "or folders list")}' shows the folders.`,
  );
}

function keyChoice(key: string, source: string, sourceOfPath: string): FolderChoice {
  if (isGuid(key.trim())) return { key: key.trim().toLowerCase() };
  throw new Failure("invalid_argument", `${source} must be a GUID, and '${key}' is not one.`, {
    reason: "InvalidFolderKey",
    instructions: `Use ${sourceOfPath} for a folder's name or path. 'uip or folders list' shows the keys.`,
  });
}

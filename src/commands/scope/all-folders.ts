import type { Flags } from "../../api/flags.ts";
import type { Folder } from "../../api/routes/folders.ts";
import type { Invocation } from "../../cli/command.ts";
import { conflictingInput } from "../../cli/input.ts";
import type { Client } from "../../client/client.ts";
import { listFolders } from "../../client/folders.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { connect } from "./connect.ts";
import { connectToFolder, type FolderArgs } from "./folder.ts";

export const allFoldersFlag = {
  "all-folders": { type: "boolean", description: "Look in every folder that you can see" },
} as const satisfies Flags;

/** With no key, it reads all of a hub's folders, and each row must carry its folder's key. */
export type ReadFolder<Row> = (client: Client, folderKey: string | undefined) => Promise<Row[]>;

export interface Found<Row> {
  row: Row;
  folderKey?: string;
  /** Set only if all folders were read. */
  folderPath?: string;
}

const foldersAtOnce = 8;

/** The rows of the chosen folder or, with --all-folders, of each in turn. A folder that fails is a warning. */
export async function readFolders<Row extends object>(
  invocation: Invocation<FolderArgs & { "all-folders"?: boolean }>,
  read: ReadFolder<Row>,
): Promise<Found<Row>[]> {
  const { args, log, progress } = invocation;
  if (!args["all-folders"]) {
    const { client, folderKey } = await connectToFolder(invocation);
    return (await read(client, folderKey)).map((row) => ({ row, folderKey }));
  }
  refuseOneFolder(args);
  progress("Reading every folder");
  return readAllFolders(await connect(invocation), read, (message) => log.warn(message));
}

/** For a command that was given --all-folders. */
export function refuseOneFolder(args: FolderArgs): void {
  if ((args["folder-key"] ?? args["folder-path"]) === undefined) return;
  throw conflictingInput("--all-folders", "--folder-key or --folder-path");
}

/** A hub takes one request. A tenant takes one for each folder, and this fails only if they all fail. */
export async function readAllFolders<Row extends object>(
  client: Client,
  read: ReadFolder<Row>,
  onSkipped: (message: string) => void,
): Promise<Found<Row>[]> {
  const folders = await listFolders(client);
  const rows =
    client.target === "hub"
      ? Map.groupBy(await read(client, undefined), ownFolderKey)
      : await readEach(folders, (folderKey) => read(client, folderKey), onSkipped);
  return folders.flatMap(({ Key: folderKey, FullyQualifiedName: folderPath }) =>
    (rows.get(folderKey) ?? []).map((row) => ({ row, folderKey, folderPath })),
  );
}

function ownFolderKey(row: { folderKey?: string; FolderKey?: string; folder?: { key?: string } }): string | undefined {
  return row.folderKey ?? row.FolderKey ?? row.folder?.key;
}

async function readEach<Row>(
  folders: Folder[],
  read: (folderKey: string) => Promise<Row[]>,
  onSkipped: (message: string) => void,
): Promise<Map<string, Row[]>> {
  const rows = new Map<string, Row[]>();
  const skipped: { path: string; failure: Failure }[] = [];
  const queue = folders.values();
  const work = async (): Promise<void> => {
    for (const { Key, FullyQualifiedName: path } of queue) {
      try {
        rows.set(Key, await read(Key));
      } catch (failure) {
        if (!(failure instanceof Failure) || ["cancelled", "unauthenticated"].includes(failure.code)) throw failure;
        skipped.push({ path, failure });
      }
    }
  };
  await Promise.all(Array.from({ length: foldersAtOnce }, work));
  if (skipped[0] && rows.size === 0) throw skipped[0].failure;
  for (const { path, failure } of skipped) onSkipped(`Skipped the folder '${path}': ${failure.message}`);
  return rows;
}

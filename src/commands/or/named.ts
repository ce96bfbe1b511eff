import type { ODataList } from "../../api/routes/odata.ts";
import { isGuid } from "../../api/schema.ts";
import type { Invocation } from "../../cli/command.ts";
import type { Client } from "../../client/client.ts";
import { readAllOData } from "../../client/paging.ts";
import { sameName } from "../../client/servers/read.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import { type Found, type ReadFolder, readAllFolders } from "../scope/all-folders.ts";
import { connectToAnyFolder, connectToFolder, type FolderArgs } from "../scope/folder.ts";

/** Assets or processes. Each has a key, and a name that is unique in its folder. */
export interface NamedKind<Row> {
  noun: string;
  listCommand: string;
  page(
    client: Client,
    folderKey: string | undefined,
    query: { $filter?: string; $skip: number; $top: number },
  ): Promise<ODataList<Row>>;
}

export function readerOf<Row>(kind: NamedKind<Row>, $filter?: string): ReadFolder<Row> {
  return (client, folderKey) => readAllOData(client, (page) => kind.page(client, folderKey, { $filter, ...page }));
}

/** Finds one by its name in the chosen folder, or by its key in any. */
export async function findNamed<Row extends { Key: string; Name: string }>(
  invocation: Invocation<FolderArgs>,
  kind: NamedKind<Row>,
  keyOrName: string,
): Promise<Found<Row> & { client: Client }> {
  const byKey = isGuid(keyOrName);
  const { client, folderKey } = await (byKey ? connectToAnyFolder : connectToFolder)(invocation);
  const read = readerOf(kind, byKey ? `Key eq ${keyOrName}` : undefined);
  const all = folderKey
    ? (await read(client, folderKey)).map((row) => ({ row, folderKey }))
    : await readAllFolders(client, read, (message) => invocation.log.info(message));
  const found = all.find(({ row }) => sameName(byKey ? row.Key : row.Name, keyOrName));
  if (found) return { client, ...found };
  const names = all.map(({ row }) => row.Name);
  throw new Failure("not_found", `There is no ${kind.noun} '${keyOrName}'.${didYouMean(keyOrName, names)}`, {
    instructions: `See '${kind.listCommand}'.`,
  });
}

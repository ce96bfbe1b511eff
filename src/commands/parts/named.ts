import type { ODataList } from "../../api/routes/odata.ts";
import type { Invocation } from "../../cli/command.ts";
import type { Client } from "../../client/client.ts";
import { isGuid } from "../../client/folders.ts";
import { readAllOData } from "../../client/paging.ts";
import { Failure } from "../../system/failure.ts";
import { didYouMean } from "../../system/spelling.ts";
import { connect } from "./connect.ts";
import { connectToFolder } from "./folder.ts";

type FolderArgs = { "folder-key"?: string; "folder-path"?: string };

export interface NamedKind<Row> {
  noun: string;
  listCommand: string;
  list(
    client: Client,
    folderKey: string | undefined,
    query: { $filter?: string; $skip?: number; $top?: number },
  ): Promise<ODataList<Row>>;
}

/** Finds an asset or a process: by key in any folder, or by name in the chosen one. */
export async function findNamed<Row extends { Key: string; Name: string; FolderKey?: string }>(
  invocation: Invocation<FolderArgs>,
  kind: NamedKind<Row>,
  keyOrName: string,
): Promise<{ client: Client; row: Row; folderKey: string | undefined }> {
  const byKey = isGuid(keyOrName);
  const needsFolder = !byKey || (invocation.args["folder-key"] ?? invocation.args["folder-path"]) !== undefined;
  const { client, folderKey } = needsFolder
    ? await connectToFolder(invocation)
    : { client: await connect(invocation), folderKey: undefined };
  const $filter = byKey ? `Key eq ${keyOrName}` : undefined;
  const rows = await readAllOData((page) => kind.list(client, folderKey, { $filter, ...page }));
  const row = rows.find(({ Key, Name }) => (byKey ? Key : Name).toLowerCase() === keyOrName.toLowerCase());
  if (row) return { client, row, folderKey: row.FolderKey ?? folderKey };
  const suggestion = didYouMean(
    keyOrName,
    rows.map(({ Name }) => Name),
  );
  throw new Failure("not_found", `There is no ${kind.noun} '${keyOrName}'.${suggestion}`, {
    instructions: `See '${kind.listCommand}'.`,
  });
}

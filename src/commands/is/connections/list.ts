import type { Connection } from "../../../api/routes/connections.ts";
import { describeDependent } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { allFoldersFlag, readFolders } from "../../scope/all-folders.ts";
import { folderFlags } from "../../scope/folder.ts";
import { listConnections } from "./connection.ts";

export default defineCommand({
  meta: {
    description: "List connections, without their tokens",
    details: "On a hub, a user sees their own, an editor also the folder's shared ones, and an admin all.",
  },
  effect: "reads",
  code: "ConnectionList",
  args: {
    "connector-key": { type: "positional", description: "Only connections of this connector" },
    "connection-id": { type: "string", valueHint: "guid", description: "Only this connection" },
    refresh: { type: "boolean", hidden: true, description: "No list is cached, so this changes nothing" },
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip is connections list --folder-path Shared", "uip is connections list uipath-uipath-mcp --all-folders"],
  async run(invocation) {
    const { "connector-key": connectorKey, "connection-id": id } = invocation.args;
    const all = (await readFolders(invocation, listConnections)).map(({ row }) => row);
    const matches = all.filter(
      (one) =>
        (!connectorKey || one.connector?.key === connectorKey) && (!id || one.id.toLowerCase() === id.toLowerCase()),
    );
    return { data: matches.map(rowOf), columns: ["Id", "Name", "State", "Owner", "Personal", "Url", "UsedBy"] };
  },
});

function rowOf(connection: Connection): Record<string, unknown> {
  const yesOrNo = (value: boolean | undefined): string => (value ? "Yes" : "No");
  return {
    Id: connection.id,
    Name: connection.name,
    ConnectorKey: connection.connector?.key,
    ConnectorName: connection.connector?.name,
    State: connection.state,
    Owner: connection.owner,
    IsDefault: yesOrNo(connection.isDefault),
    ByoaConnection: yesOrNo(connection.clientId !== undefined),
    Personal: connection.isPersonal === undefined ? undefined : yesOrNo(connection.isPersonal),
    Url: connection.apiBaseUri,
    UsedBy: connection.usedBy?.map(describeDependent),
    Problem: connection.problem,
    ElementInstanceId: connection.elementInstanceId,
    Folder: connection.folder?.name,
    FolderKey: connection.folder?.key,
    Created: connection.createTime,
    Updated: connection.updateTime,
  };
}

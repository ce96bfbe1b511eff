import { folderRoutes } from "../../../api/routes/folders.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireYes, yesFlag } from "../../../cli/confirm.ts";
import { findFolder } from "../../../client/folders.ts";
import { connect, loginFlags } from "../../scope/connect.ts";

export default defineCommand({
  meta: { description: "Delete an empty folder" },
  effect: "writes",
  code: "FolderDeleted",
  args: {
    folder: { type: "positional", required: true, description: "The folder's key or path" },
    ...yesFlag,
    ...loginFlags,
  },
  examples: ["uip or folders delete Finance/Invoices --yes"],
  async run(invocation) {
    const client = await connect(invocation);
    const { Id, Key, FullyQualifiedName } = await findFolder(client, invocation.args.folder);
    requireYes(invocation.args, `deletes the folder '${FullyQualifiedName}'`);
    await client.send(folderRoutes.delete, { params: { id: String(Id) } });
    return { data: { Key, Path: FullyQualifiedName, Deleted: true } };
  },
});

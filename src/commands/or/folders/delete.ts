import { folderRoutes } from "../../../api/routes/folders.ts";
import { removalRoutes } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { findFolder } from "../../../client/folders.ts";
import { connect, loginValidityFlag } from "../../scope/connect.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";

export default defineCommand({
  meta: { description: "Delete an empty folder" },
  effect: "writes",
  code: "FolderDeleted",
  args: {
    folder: { type: "positional", required: true, description: "The folder's key or path" },
    ...yesFlag,
    ...loginValidityFlag,
  },
  examples: ["uip or folders delete Finance/Invoices --yes"],
  async run(invocation) {
    const client = await connect(invocation);
    const { Id, Key, FullyQualifiedName } = await findFolder(client, invocation.args.folder);
    const sideEffects = await sideEffectsOf(client, removalRoutes.folder, { params: { id: String(Id) } });
    confirmRemoval(invocation, `deletes the folder '${FullyQualifiedName}'`, sideEffects);
    await client.send(folderRoutes.delete, { params: { id: String(Id) } });
    return { data: { Key, Path: FullyQualifiedName, Deleted: true } };
  },
});

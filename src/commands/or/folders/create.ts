import { folderRoutes } from "../../../api/routes/folders.ts";
import { defineCommand } from "../../../cli/command.ts";
import { findFolder } from "../../../client/folders.ts";
import { connect, loginValidityFlag } from "../../scope/connect.ts";
import { folderDetails } from "./row.ts";

export default defineCommand({
  meta: { description: "Create a folder" },
  effect: "writes",
  code: "FolderCreated",
  args: {
    name: { type: "positional", required: true, description: "The folder's name" },
    parent: { type: "string", valueHint: "key-or-path", description: "The folder to put it in" },
    description: { type: "string", alias: "d", description: "What it is for" },
    "permission-model": {
      type: "string",
      default: "FineGrained",
      valueHint: "model",
      description: "For a UiPath tenant",
    },
    "feed-type": { type: "string", valueHint: "type", description: "For a UiPath tenant, such as Processes" },
    ...loginValidityFlag,
  },
  examples: ["uip or folders create Finance", "uip or folders create Invoices --parent Finance"],
  async run(invocation) {
    const { name, parent, description } = invocation.args;
    const client = await connect(invocation);
    const ParentId = parent === undefined ? undefined : (await findFolder(client, parent)).Id;
    const body = {
      DisplayName: name,
      Description: description,
      ParentId,
      ProvisionType: "Automatic",
      PermissionModel: invocation.args["permission-model"],
      FeedType: invocation.args["feed-type"],
    };
    return { data: folderDetails(await client.send(folderRoutes.create, { body })) };
  },
});

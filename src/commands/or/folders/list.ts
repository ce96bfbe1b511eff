import { defineCommand } from "../../../cli/command.ts";
import { containsText } from "../../../cli/paging.ts";
import { listFolders } from "../../../client/folders.ts";
import { connect, loginValidityFlag } from "../../scope/connect.ts";
import { listFlags, listPage } from "../listing.ts";
import { folderRow } from "./row.ts";

export default defineCommand({
  meta: { description: "List the folders that you can see" },
  effect: "reads",
  code: "FolderList",
  args: {
    name: { type: "string", alias: "n", description: "Only folders whose name contains this" },
    path: { type: "string", description: "Only folders whose path contains this" },
    type: { type: "enum", options: ["standard", "solution", "personal"], description: "Only folders of this type" },
    "top-level": { type: "boolean", description: "Only folders that have no parent" },
    all: { type: "boolean", alias: "a", hidden: true, description: "UiPath's CLI needs this before it filters" },
    ...listFlags,
    limit: { ...listFlags.limit, alias: "l" },
    ...loginValidityFlag,
  },
  examples: ["uip or folders list", "uip or folders list --name finance --output table"],
  async run(invocation) {
    const { args } = invocation;
    const folders = (await listFolders(await connect(invocation))).filter(
      ({ DisplayName, FullyQualifiedName, FolderType, ParentKey }) =>
        containsText(DisplayName, args.name) &&
        containsText(FullyQualifiedName, args.path) &&
        containsText(FolderType, args.type) &&
        !(args["top-level"] && ParentKey),
    );
    const found = folders.map((row) => ({ row }));
    return listPage(found, { brief: folderRow, columns: ["Path", "Key", "Description"] }, args);
  },
});

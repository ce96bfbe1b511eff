import { defineCommand } from "../../../cli/command.ts";
import { listFolders } from "../../../client/folders.ts";
import { connect, loginFlags } from "../../parts/connect.ts";
import { arrayPage, mentions, pageFlags } from "../../parts/listing.ts";
import { folderRow } from "./row.ts";

export default defineCommand({
  description: "List the folders that you can see",
  effect: "reads",
  code: "FolderList",
  args: {
    name: { type: "string", alias: "n", description: "Only folders whose name holds this" },
    path: { type: "string", description: "Only folders whose path holds this" },
    "top-level": { type: "boolean", description: "Only folders that have no parent" },
    all: { type: "boolean", alias: "a", hidden: true, description: "UiPath's CLI needs this before it filters" },
    ...pageFlags,
    limit: { ...pageFlags.limit, alias: "l" },
    ...loginFlags,
  },
  examples: ["uip or folders list", "uip or folders list --name finance --output table"],
  async run(invocation) {
    const { args } = invocation;
    const folders = (await listFolders(await connect(invocation))).filter(
      ({ DisplayName, FullyQualifiedName, ParentKey }) =>
        mentions(DisplayName, args.name) &&
        mentions(FullyQualifiedName, args.path) &&
        !(args["top-level"] && ParentKey),
    );
    return { ...arrayPage(folders.map(folderRow), args), columns: ["Path", "Key", "Description"] };
  },
});

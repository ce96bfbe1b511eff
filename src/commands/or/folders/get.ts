import { defineCommand } from "../../../cli/command.ts";
import { findFolder } from "../../../client/folders.ts";
import { connect, loginValidityFlag } from "../../scope/connect.ts";
import { folderDetails } from "./row.ts";

export default defineCommand({
  meta: { description: "Show one folder" },
  effect: "reads",
  code: "FolderGet",
  args: {
    folder: { type: "positional", required: true, description: "The folder's key or path" },
    ...loginValidityFlag,
  },
  examples: ["uip or folders get Shared"],
  async run(invocation) {
    return { data: folderDetails(await findFolder(await connect(invocation), invocation.args.folder)) };
  },
});

import { defineCommand } from "../../../cli/command.ts";
import { folderFlags } from "../../scope/folder.ts";
import { findNamed } from "../named.ts";
import { processArgument, processDetails, processes } from "./process.ts";

export default defineCommand({
  meta: { description: "Show one process" },
  effect: "reads",
  code: "ProcessGet",
  args: { ...processArgument, ...folderFlags },
  examples: ["uip or processes get word-count --folder-path Shared"],
  async run(invocation) {
    return processDetails((await findNamed(invocation, processes, invocation.args.process)).row, invocation.log);
  },
});

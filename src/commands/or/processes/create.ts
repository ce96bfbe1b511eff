import { processRoutes } from "../../../api/routes/processes.ts";
import { launchHint } from "../../../api/shared-flags.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { processDetails, processFields, processFlags } from "./process.ts";

export default defineCommand({
  meta: {
    description: "Register a local program as a process of a hub",
    details:
      "A job gets its arguments as JSON on stdin and prints its result as JSON. Any exit code but 0 fails the job.",
  },
  effect: "writes",
  code: "ProcessCreated",
  args: {
    name: { type: "positional", required: true, description: "The process's name" },
    ...processFlags,
    category: { ...processFlags.category, default: "automation" },
    command: { ...processFlags.command, required: true },
    ...folderFlags,
  },
  extraArgsHint: launchHint,
  examples: ["uip or processes create word-count --category automation --command ./word-count.sh --folder-path Shared"],
  async run(invocation) {
    const { args, log } = invocation;
    const body = { ...processFields(args), name: args.name, category: args.category, command: args.command };
    const { client, folderKey } = await connectToFolder(invocation);
    return processDetails(await client.send(processRoutes.create, { folderKey, body }), log);
  },
});

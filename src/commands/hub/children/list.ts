import { childRoutes } from "../../../api/routes/children.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToAnyFolder, folderFlags } from "../../scope/folder.ts";

export default defineCommand({
  meta: {
    description: "List the running server processes, with their memory and calls",
    details: "It covers all replicas, and every folder where you are an editor unless a flag names one.",
  },
  effect: "reads",
  code: "HubChildList",
  args: { server: { type: "string", valueHint: "slug", description: "Only this server's" }, ...folderFlags },
  examples: ["uip hub children list --output table"],
  async run(invocation) {
    const { args } = invocation;
    const { client, folderKey } = await connectToAnyFolder(invocation);
    const items = await client.send(childRoutes.list, { folderKey, query: { server: args.server } });
    return {
      data: { items, count: items.length },
      columns: ["server", "user", "pid", "state", "ageSeconds", "memoryBytes", "calls", "callsInFlight"],
    };
  },
});

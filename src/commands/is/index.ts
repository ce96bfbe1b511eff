import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage OAuth connections to MCP servers and A2A agents" },
  subCommands: { connections: () => import("./connections/index.ts") },
});

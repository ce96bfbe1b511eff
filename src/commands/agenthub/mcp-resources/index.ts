import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "List and read the resources of an MCP server" },
  subCommands: { list: () => import("./list.ts"), read: () => import("./read.ts") },
});

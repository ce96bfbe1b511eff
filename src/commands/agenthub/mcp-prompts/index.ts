import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "List and fill in the prompts of an MCP server" },
  subCommands: { list: () => import("./list.ts"), get: () => import("./get.ts") },
});

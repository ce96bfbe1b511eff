import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  description: "Manage the tools of an MCP server",
  subCommands: {
    list: () => import("./list.ts"),
  },
});

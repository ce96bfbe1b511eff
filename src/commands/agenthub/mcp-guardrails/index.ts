import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Check the arguments and results of an MCP server's calls" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    create: () => import("./create.ts"),
    update: () => import("./update.ts"),
    delete: () => import("./delete.ts"),
  },
});

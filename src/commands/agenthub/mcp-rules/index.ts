import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Deny, limit or hold calls to an MCP server's tools" },
  subCommands: {
    list: () => import("./list.ts"),
    create: () => import("./create.ts"),
    delete: () => import("./delete.ts"),
    check: () => import("./check.ts"),
  },
});

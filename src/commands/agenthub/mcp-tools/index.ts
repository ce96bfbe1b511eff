import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage the tools of an MCP server" },
  subCommands: {
    search: () => import("./search.ts"),
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    candidates: () => import("./candidates.ts"),
    "create-resource": () => import("./create-resource.ts"),
    "create-raw": () => import("./create-raw.ts"),
    update: () => import("./update.ts"),
    delete: () => import("./delete.ts"),
    template: () => import("./template.ts"),
    enable: () => import("./enable.ts"),
    disable: () => import("./disable.ts"),
  },
  unknownCommandHints: { create: "Use 'create-resource', or 'create-raw' with a payload." },
});

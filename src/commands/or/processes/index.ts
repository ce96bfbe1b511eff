import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage processes; on a hub, each is a local program" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    create: () => import("./create.ts"),
    update: () => import("./update.ts"),
    delete: () => import("./delete.ts"),
  },
});

import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage assets, the values behind %ASSETS/Name%" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    create: () => import("./create.ts"),
    update: () => import("./update.ts"),
    delete: () => import("./delete.ts"),
  },
});

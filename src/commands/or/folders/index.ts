import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage folders, which hold everything else and carry roles" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    create: () => import("./create.ts"),
    delete: () => import("./delete.ts"),
  },
});

import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Serve a choice of a folder's tools at one URL" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    create: () => import("./create.ts"),
    update: () => import("./update.ts"),
    delete: () => import("./delete.ts"),
  },
});

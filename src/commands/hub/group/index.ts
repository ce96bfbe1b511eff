import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage groups, whose members have their roles" },
  subCommands: {
    create: () => import("./create.ts"),
    list: () => import("./list.ts"),
    delete: () => import("./delete.ts"),
    grant: () => import("./grant.ts"),
    revoke: () => import("./revoke.ts"),
    add: () => import("./add.ts"),
    remove: () => import("./remove.ts"),
  },
});

import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage users and their roles" },
  subCommands: {
    create: () => import("./create.ts"),
    list: () => import("./list.ts"),
    delete: () => import("./delete.ts"),
    grant: () => import("./grant.ts"),
    revoke: () => import("./revoke.ts"),
  },
});

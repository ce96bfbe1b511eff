import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage the tokens that open a hub" },
  subCommands: {
    create: () => import("./create.ts"),
    list: () => import("./list.ts"),
    rotate: () => import("./rotate.ts"),
    revoke: () => import("./revoke.ts"),
  },
});

import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "See and choose the tenant" },
  subCommands: {
    list: () => import("./list.ts"),
    set: () => import("./set.ts"),
  },
});

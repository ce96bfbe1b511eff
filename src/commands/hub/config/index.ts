import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Show and set the hub's limits and address rules" },
  subCommands: {
    get: () => import("./get.ts"),
    set: () => import("./set.ts"),
  },
});

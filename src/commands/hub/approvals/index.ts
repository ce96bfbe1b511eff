import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Answer the tool calls that a rule holds" },
  subCommands: {
    list: () => import("./list.ts"),
    approve: () => import("./approve.ts"),
    deny: () => import("./deny.ts"),
  },
});

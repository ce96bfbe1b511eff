import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Read the log of tool calls" },
  subCommands: { list: () => import("./list.ts") },
});

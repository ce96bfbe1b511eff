import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  description: "Read the log of tool calls",
  subCommands: { list: () => import("./list.ts") },
});

import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "See the tools that a platform server can select" },
  subCommands: { list: () => import("./list.ts") },
});

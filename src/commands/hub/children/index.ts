import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "See the programs that the hub runs for its servers" },
  subCommands: { list: () => import("./list.ts") },
});

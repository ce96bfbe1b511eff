import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Read who changed what, and who signed in" },
  subCommands: { list: () => import("./list.ts") },
});

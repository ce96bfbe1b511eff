import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "See the services that a platform server can serve" },
  subCommands: { list: () => import("./list.ts") },
});

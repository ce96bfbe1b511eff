import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "See and remove the logins kept with --profile" },
  subCommands: {
    list: () => import("./list.ts"),
    delete: () => import("./delete.ts"),
  },
});

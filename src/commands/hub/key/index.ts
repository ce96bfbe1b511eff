import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage the key that encrypts secrets" },
  subCommands: {
    rotate: () => import("./rotate.ts"),
  },
});

import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Teach coding agents this command line" },
  subCommands: {
    install: () => import("./install.ts"),
  },
});

import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Keep defaults for the output, the log level, key case and the folder" },
  subCommands: {
    get: () => import("./get.ts"),
    set: () => import("./set.ts"),
    clear: () => import("./clear.ts"),
  },
});

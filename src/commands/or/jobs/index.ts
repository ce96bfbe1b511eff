import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Start, follow and stop runs of processes" },
  subCommands: {
    start: () => import("./start.ts"),
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    stop: () => import("./stop.ts"),
  },
});

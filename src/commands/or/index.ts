import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage what servers draw on: folders, assets, processes and jobs", alias: ["orchestrator"] },
  subCommands: {
    folders: () => import("./folders/index.ts"),
    assets: () => import("./assets/index.ts"),
    processes: () => import("./processes/index.ts"),
    jobs: () => import("./jobs/index.ts"),
  },
});

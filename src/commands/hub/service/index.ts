import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Run the hub at login, under systemd, launchd or Task Scheduler" },
  subCommands: {
    install: () => import("./install.ts"),
    uninstall: () => import("./uninstall.ts"),
    status: () => import("./status.ts"),
  },
});

import { existsSync } from "node:fs";
import { defineCommand } from "../../../cli/command.ts";
import { loadService } from "./state.ts";

export default defineCommand({
  meta: { description: "Stop the service and remove it; the hub's data stays" },
  effect: "runs",
  code: "HubServiceUninstall",
  examples: ["uip hub service uninstall"],
  async run({ progress }) {
    const service = await loadService();
    const data = { name: service.name, file: service.file, removed: service.isInstalled };
    if (!data.removed) return { data, instructions: "No service was installed for this UIP_HOME." };
    await service.requireManager();
    progress("Stopping the hub");
    await service.uninstall();
    const { variablesFile } = service;
    const left = existsSync(variablesFile) && `${variablesFile} may hold the hub's key, so it was left.`;
    return { data, instructions: left || undefined };
  },
});

import { defineCommand } from "../../../cli/command.ts";
import { loadService, statusOf } from "./state.ts";

export default defineCommand({
  meta: { description: "Show whether the service is installed and running, and where its log is" },
  effect: "reads",
  code: "HubServiceStatus",
  examples: ["uip hub service status"],
  async run() {
    const data = await statusOf(await loadService());
    if (!data.isInstalled) return { data, instructions: "Install it with 'uip hub service install'." };
    const isWell = data.isRunning && data.isServing;
    return { data, instructions: isWell ? undefined : `The service is not serving. See why with: ${data.logs}` };
  },
});

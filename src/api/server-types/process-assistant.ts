import { defineServerType, noSettings } from "./server-type.ts";

export const processAssistant = defineServerType({
  name: "process-assistant",
  wireValue: 5,
  summary: "Serves every process in its folder as a tool",
  route: { path: "/process-assistant", evidence: "hub" },
  madeBy: "Add a process-assistant server in the console ('uip hub console') or with 'uip agenthub apply'.",
  isBuiltIn: true,
  refresh: "now",
  ...noSettings,
});

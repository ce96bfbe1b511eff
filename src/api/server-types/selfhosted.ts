import { defineServerType, noSettings } from "./server-type.ts";

export const selfhosted = defineServerType({
  name: "selfhosted",
  wireValue: 3,
  summary: "Runs on another machine, which dials out to the hub",
  route: { path: "/selfhosted", evidence: "hub" },
  madeBy: "A selfhosted server registers itself: run 'uip agenthub mcp host <slug> -- <command…>' where it lives.",
  registersItself: true,
  refresh: "now",
  ...noSettings,
});

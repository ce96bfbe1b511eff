import * as v from "valibot";
import { text } from "../schema.ts";
import { defineServerType } from "./server-type.ts";

export const platform = defineServerType({
  name: "platform",
  wireValue: 6,
  summary: "Serves the platform's own API as tools, with the caller's rights",
  route: { path: "/platform-mcp", evidence: "inferred" },
  refresh: "now",
  fields: {
    serviceName: v.pipe(text(1, 100), v.description("As 'agenthub platform-services list' names it")),
    selectedToolNames: v.optional(v.array(text(1, 200))),
    useAllTools: v.optional(v.pipe(v.boolean(), v.description("Serve every tool of the service, future ones too"))),
  },
  underServer: ["serviceName"],
  template: { serviceName: "orchestrator", selectedToolNames: [], useAllTools: false },
  flags: {
    service: { type: "string", valueHint: "name", description: "The service whose tools to serve" },
    tool: { type: "string", multiple: true, valueHint: "name", description: "A tool to serve" },
    "use-all-tools": { type: "boolean", negatable: true, description: "Serve every tool of the service" },
  },
  fromFlags: (flags) => ({
    serviceName: flags.service,
    selectedToolNames: flags.tool?.length ? flags.tool : undefined,
    useAllTools: flags["use-all-tools"],
  }),
  fromServer: (server) => ({
    serviceName: server.arguments,
    selectedToolNames: server.selectedToolNames,
    useAllTools: server.useAllTools,
  }),
  toServer: (settings) => ({
    arguments: settings.serviceName,
    selectedToolNames: settings.selectedToolNames ?? [],
    useAllTools: settings.useAllTools ?? false,
  }),
});

import * as v from "valibot";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { text } from "../schema.ts";
import { defineServerType } from "./server-type.ts";

export const platform = defineServerType({
  name: "platform",
  wireValue: 6,
  summary: "Serves the platform's own API as tools, with the caller's rights",
  route: { path: "/platform-mcp", evidence: "inferred" },
  isBuiltIn: true,
  refresh: "now",
  tools: "selected",
  fields: {
    serviceName: v.pipe(text(1, 100), v.description("As 'agenthub platform-services list' names it")),
    selectedToolNames: v.optional(v.array(text(1, 200))),
    useAllTools: v.optional(v.pipe(v.boolean(), v.description("Serve every tool of the service, future ones too"))),
  },
  underServer: ["serviceName"],
  kept: ["serviceName"],
  template: { serviceName: "orchestrator", selectedToolNames: [], useAllTools: false },
  flags: {
    service: {
      type: "string",
      valueHint: "name",
      field: "serviceName",
      description: "The service whose tools to serve",
    },
    tool: {
      type: "string",
      multiple: true,
      valueHint: "name",
      field: "selectedToolNames",
      description: "A tool to serve",
    },
    "use-all-tools": { type: "boolean", negatable: true, description: "Serve every tool of the service" },
  },
  example: "--name Orchestrator --service orchestrator --tool Folders_Get --tool Jobs_Get",
  initial: { selectedToolNames: [] },
  merge(stored, given) {
    const merged = { ...stored, ...given };
    if (merged.serviceName !== (stored.serviceName ?? merged.serviceName)) {
      throw invalidField("serviceName", "cannot change.", "Create another server for that service.");
    }
    if (!merged.useAllTools) return merged;
    if (!given.selectedToolNames) return { ...merged, selectedToolNames: [] };
    throw new Failure("invalid_argument", "--tool cannot select tools of a server that uses all of them.", {
      reason: "ConflictingInput",
      instructions: given.useAllTools ? "Pass only one of --tool and --use-all-tools." : "Add --no-use-all-tools.",
    });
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

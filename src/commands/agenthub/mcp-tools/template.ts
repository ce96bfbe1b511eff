import { defineCommand } from "../../../cli/command.ts";

export default defineCommand({
  meta: {
    description: "Print a tool's payload to edit, for create-raw --file",
    details: "It needs no login. Add targetFolderKey for a process outside the server's folder.",
  },
  effect: "reads",
  code: "AgentHubMcpToolsTemplate",
  args: {
    kind: {
      type: "positional",
      required: true,
      options: ["resource", "raw"],
      description: "Both kinds print the same payload",
    },
  },
  examples: ["uip agenthub mcp-tools template resource"],
  run: async () => ({
    data: {
      type: 0,
      name: "my-tool",
      processType: "automation",
      description: "",
      targetIdentifier: "00000000-0000-0000-0000-000000000000",
    },
    verbatim: true,
  }),
});

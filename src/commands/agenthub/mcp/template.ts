import { newServerFields } from "../../../api/server.ts";
import { serverTypeNames, serverTypes } from "../../../api/server-types/index.ts";
import { nest } from "../../../api/server-types/server-type.ts";
import { defineCommand } from "../../../cli/command.ts";

export default defineCommand({
  meta: {
    description: "Print a payload to edit, for create --file",
    details: "It needs no login. The saved output, envelope and all, is a valid --file.",
  },
  effect: "reads",
  code: "AgentHubMcpTemplate",
  args: {
    type: { type: "positional", required: true, options: [...serverTypeNames, "swagger-mcp"], description: "The type" },
  },
  examples: ["uip agenthub mcp template remote"],
  async run({ args }) {
    const type = serverTypes[args.type === "swagger-mcp" ? "swagger" : args.type];
    const data = nest(type, { name: `${type.name}-mcp`, ...newServerFields, isActive: true, ...type.template });
    return { data, verbatim: true };
  },
});

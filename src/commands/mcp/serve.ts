import { defineCommand } from "../../cli/command.ts";
import { commandsOf } from "../../cli/tree.ts";

const unlistedGroups = ["mcp", "help"];

export default defineCommand({
  meta: {
    description: "Serve this command line on stdio as one MCP tool, run_command",
    details:
      "An MCP client starts this for you. Each call runs in a child process with this profile's login, so the agent can do whatever you can.",
  },
  effect: "runs",
  code: "McpServe",
  ownsStdout: true,
  args: {
    "read-only": {
      type: "boolean",
      default: false,
      description: "Offer and run only the commands that read, and calls of read-only tools",
    },
  },
  examples: ["uip mcp serve", "uip mcp serve --read-only --profile production"],
  async run(invocation) {
    const readOnly = invocation.args["read-only"];
    const commands = (await commandsOf(invocation.tree)).filter(
      ({ words: [first = ""], node }) =>
        !unlistedGroups.includes(first) &&
        !node.needsPerson &&
        (!readOnly || node.effect === "reads" || node.canBeReadOnly),
    );
    const { serveCommandLine } = await import("../../cli/mcp-server/server.ts");
    await serveCommandLine(invocation, { commands, readOnly, timeLimitMs: 10 * 60_000 });
    return undefined;
  },
});

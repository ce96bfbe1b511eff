import { defineCommand } from "../../../cli/command.ts";
import { splitPairs } from "../../../client/servers/tool-arguments.ts";
import { folderFlags } from "../../scope/folder.ts";
import { servedFlag, withServed } from "../mcp/served.ts";

export default defineCommand({
  meta: { description: "Fill in a prompt", details: "Data is the MCP result, with its messages." },
  effect: "reads",
  code: "AgentHubMcpPromptsGet",
  args: {
    prompt: { type: "positional", required: true, description: "The prompt's name" },
    arguments: { type: "positional", multiple: true, description: "Its arguments, each as name=value" },
    ...servedFlag,
    ...folderFlags,
  },
  extraArgsHint: "Write a prompt's argument as name=value, with no dashes.",
  examples: ["uip agenthub mcp-prompts get args-prompt city=Oslo --mcp everything --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const params = { name: args.prompt, arguments: Object.fromEntries(splitPairs(args.arguments ?? [])) };
    const { requestItem } = await import("../../../client/servers/mcp.ts");
    return {
      data: await withServed(invocation, (upstream) => requestItem(upstream, "prompts/get", params)),
      verbatim: true,
    };
  },
});

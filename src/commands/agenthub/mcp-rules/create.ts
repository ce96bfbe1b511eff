import { ruleRoutes } from "../../../api/routes/rules.ts";
import { ruleActions } from "../../../api/rule.ts";
import { defineCommand } from "../../../cli/command.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { mcpFlag } from "../mcp-tools/choose.ts";

export default defineCommand({
  meta: {
    description: "Add a rule to a server",
    details:
      "deny hides the tools and refuses their calls. limit gives each user a number of calls, for all of the tools " +
      "together. approve holds each call until an editor answers it with 'uip hub approvals'. Every matching rule " +
      "applies, for admins too.",
  },
  effect: "writes",
  code: "AgentHubMcpRulesCreate",
  args: {
    ...mcpFlag,
    tool: {
      type: "string",
      required: true,
      valueHint: "name",
      description: "A tool's name, in which * stands for any text",
    },
    action: { type: "enum", required: true, options: ruleActions, description: "What happens to a call" },
    rate: { type: "string", valueHint: "n/unit", description: "For a limit: calls per s, m, h or d, such as 60/m" },
    user: { type: "string", valueHint: "name", description: "Only for this user" },
    group: { type: "string", valueHint: "name", description: "Only for this group's members" },
    except: { type: "string", multiple: true, valueHint: "name", description: "Not for this user or group" },
    ...folderFlags,
  },
  extraArgsHint: "Put a pattern in quotes, as in --tool 'delete_*', so that the shell leaves it alone.",
  examples: [
    "uip agenthub mcp-rules create --mcp github --tool 'delete_*' --action approve --folder-path Shared",
    "uip agenthub mcp-rules create --mcp github --tool '*' --action limit --rate 60/m --folder-path Shared",
    "uip agenthub mcp-rules create --mcp github --tool merge_pull_request --action deny --except ana --folder-path Shared",
  ],
  async run(invocation) {
    const { mcp: slug, tool, action, rate, user, group, except } = invocation.args;
    const { client, folderKey } = await connectToFolder(invocation);
    const body = { tool, action, rate, user, group, except };
    const { warnings, ...rule } = await client.send(ruleRoutes.create, { folderKey, params: { slug }, body });
    return { data: rule, instructions: warnings?.join(" ") };
  },
});

import type { platform } from "../../../api/server-types/platform.ts";
import type { FieldsOf } from "../../../api/server-types/server-type.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import { checkArguments } from "../../../mcp/arguments.ts";
import type { ToolCall, ToolResult } from "../../../mcp/tools.ts";
import { type PlatformOperation, serviceOperations } from "./platform-services.ts";
import type { ServerAdapter, UseContext } from "./server-type.ts";

type Settings = FieldsOf<typeof platform>;

export default {
  async prepareSettings({ fields, stored }) {
    const { serviceName, selectedToolNames = [], useAllTools = false } = fields;
    if (stored && stored.settings.serviceName !== serviceName)
      throw invalidField("server.serviceName", "cannot change.");
    const known = serviceOperations(serviceName).map(({ definition }) => definition.name);
    const unknown = selectedToolNames.find((name) => !known.includes(name));
    if (unknown !== undefined) {
      const instructions = `See 'uip agenthub platform-tools list --service ${serviceName}'.`;
      throw invalidField(
        "selectedToolNames",
        `${serviceName} has no tool '${unknown}'.${didYouMean(unknown, known)}`,
        instructions,
      );
    }
    const settings = { serviceName, selectedToolNames: [...new Set(selectedToolNames)], useAllTools };
    return { settings, tools: selected(settings) };
  },

  refresh: async ({ server }) => ({ tools: selected(server.settings) }),

  async upstreamSpec(context) {
    const list = async (): Promise<PlatformOperation["definition"][]> =>
      selected(context.server.settings).map(({ definition }) => definition);
    return { via: "tools", tools: { list, call: (call) => perform(context, call) } };
  },
} satisfies ServerAdapter<Settings>;

function selected({ serviceName, selectedToolNames, useAllTools }: Settings): PlatformOperation[] {
  return serviceOperations(serviceName).filter(
    ({ definition }) => useAllTools || selectedToolNames?.includes(definition.name),
  );
}

/** Goes through the router, so a tool can do just what its caller could do with the REST API. */
async function perform({ hub, server, caller }: UseContext<Settings>, { name, args }: ToolCall): Promise<ToolResult> {
  const operation = selected(server.settings).find(({ definition }) => definition.name === name);
  if (!operation) throw invalidField("name", `'${name}' is not selected.`);
  const problems = await checkArguments(operation.definition.inputSchema, args, caller.userId);
  if (problems.length > 0) throw invalidField("arguments", problems.join(" "));
  const { path, ...request } = operation.request(args, String(args.folderKey ?? server.folderKey));
  const text = await (await hub.serveApi(new Request(`http://localhost${path}`, request), caller)).text();
  return text
    ? { content: [{ type: "text", text }], structuredContent: JSON.parse(text) }
    : { content: [{ type: "text", text: "Done." }] };
}

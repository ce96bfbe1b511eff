import { Failure } from "../../../diagnostics/failure.ts";
import type { ToolCall, ToolDefinition, ToolResult } from "../../../mcp/tools.ts";
import { callTool } from "../../../openapi/call.ts";
import type { Plan } from "../../../openapi/plan.ts";
import { credentialedFetch } from "../../outbound/destination.ts";
import { attachmentOf } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import { settings } from "../../store/settings.ts";
import type { Upstream, Using } from "./server-type.ts";
import type { Attachment, SwaggerFields, SwaggerSettings } from "./swagger/import.ts";
import { beyondApi } from "./swagger/settings.ts";

export default {
  settle: async (saving) => (await import("./swagger/import.ts")).settle(saving),

  refresh: async (using) => (await import("./swagger/import.ts")).refresh(using),

  async reach(using) {
    const list = async (): Promise<ToolDefinition[]> =>
      (await storedTools(using.hub, using.server)).map(({ definition }) => definition);
    return { via: "tools", tools: { list, call: (call) => callOperation(using, call) } };
  },
} satisfies Upstream<SwaggerFields, SwaggerSettings>;

async function callOperation(using: Using<SwaggerSettings>, call: ToolCall): Promise<ToolResult> {
  const { hub, server, caller } = using;
  const [tools, plans] = await Promise.all([storedTools(hub, server), plansOf(using)]);
  const definition = tools.find((tool) => tool.definition.name === call.name)?.definition;
  const plan = plans.get(call.name);
  if (!definition || !plan) throw new Failure("not_found", `The tool '${call.name}' has just been removed.`);

  const { apiOrigins } = server.settings;
  const destination = apiOrigins.includes(new URL(plan.baseUrl).origin) ? server.settings : beyondApi(server.settings);
  const { fetch, secrets } = await credentialedFetch(hub, caller, server, destination, apiOrigins);
  // Half a message leaves room for base64 and escapes.
  const maxReplyBytes = Math.floor((await settings(hub)).maxMessageBytes / 2);
  return callTool({ definition, plan }, call, {
    fetch: (url, options) => fetch(url, options).catch(unreached),
    secrets,
    maxReplyBytes,
  });
}

/** A refused address, a missing relay and a bad redirect name a host too, and the gateway shows that to editors only. */
function unreached(error: unknown): never {
  if (!(error instanceof Failure) || error.code === "cancelled") throw error;
  throw new Failure("network_error", [error.message, error.details.instructions].filter(Boolean).join(" "));
}

function plansOf({ hub, server }: Using<SwaggerSettings>): Promise<Map<string, Plan>> {
  return hub.store.cached(
    `plans ${server.id}`,
    async () => new Map((await attachmentOf<Attachment>(hub, server))?.plans),
  );
}

import { Failure } from "../../../diagnostics/failure.ts";
import { failureOfStatus } from "../../../mcp/failures.ts";
import { Scrubber } from "../../../mcp/scrubber.ts";
import type { ToolCall, ToolDefinition, ToolResult } from "../../../mcp/tools.ts";
import { callTool, httpErrorIn } from "../../../openapi/call.ts";
import type { Plan } from "../../../openapi/plan.ts";
import { InFlight } from "../../access/in-flight.ts";
import { credentialedFetch } from "../../connections/credentials.ts";
import { attachmentOf } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import { settings } from "../../store/settings.ts";
import type { ServerAdapter, UseContext } from "./server-type.ts";
import {
  type Attachment,
  type SwaggerFields,
  type SwaggerSettings,
  trustingOnlyDocumentHost,
} from "./swagger/settings.ts";

export default {
  prepareSettings: async (context) => (await import("./swagger/import.ts")).prepareSettings(context),

  refresh: async (context) => (await import("./swagger/import.ts")).refresh(context),

  async upstreamSpec(context) {
    const list = async (): Promise<ToolDefinition[]> =>
      (await storedTools(context.hub.store, context.server)).map(({ definition }) => definition);
    return { via: "tools", tools: { list, call: (call) => callOperation(context, call) }, failureIn };
  },
} satisfies ServerAdapter<SwaggerFields, SwaggerSettings>;

function failureIn(result: ToolResult): Failure | undefined {
  const error = httpErrorIn(result);
  return error && failureOfStatus("API", error.status, error.detail);
}

async function callOperation(context: UseContext<SwaggerSettings>, call: ToolCall): Promise<ToolResult> {
  const { hub, server, caller } = context;
  const [tools, plans] = await Promise.all([storedTools(hub.store, server), plansOf(context)]);
  const definition = tools.find((tool) => tool.definition.name === call.name)?.definition;
  const plan = plans.get(call.name);
  if (!definition || !plan) throw new Failure("not_found", `The tool '${call.name}' has just been removed.`);

  const { apiOrigins } = server.settings;
  const destination = apiOrigins.includes(new URL(plan.baseUrl).origin)
    ? server.settings
    : trustingOnlyDocumentHost(server.settings);
  const { fetch, secrets } = await credentialedFetch(hub, caller, server, destination, apiOrigins);
  // Half a message leaves room for base64 and escapes.
  const maxReplyBytes = Math.floor((await settings(hub.store)).maxMessageBytes / 2);
  using hold = hub.service(InFlight).hold(caller);
  const result = await callTool({ definition, plan }, call, {
    fetch: (url, options) => fetch(url, options).catch(asNetworkError),
    secrets,
    maxReplyBytes,
    hold,
    userId: caller.userId,
  });
  const scrubber = new Scrubber(secrets);
  return scrubber.isEmpty ? result : JSON.parse(await scrubber.longText(JSON.stringify(result), caller.userId));
}

/**
 * Errors about a refused address, a missing relay or a bad redirect name a host. As a `network_error`, only editors see
 * it.
 */
function asNetworkError(error: unknown): never {
  if (!(error instanceof Failure) || error.code === "cancelled") throw error;
  throw new Failure("network_error", [error.message, error.details.instructions].filter(Boolean).join(" "));
}

function plansOf({ hub, server }: UseContext<SwaggerSettings>): Promise<Map<string, Plan>> {
  return hub.store.cached(
    `plans ${server.id}`,
    async () => new Map((await attachmentOf<Attachment>(hub.store, server))?.plans),
  );
}

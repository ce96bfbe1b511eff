import { Failure } from "../../../diagnostics/failure.ts";
import { failureOfStatus } from "../../../mcp/failures.ts";
import { Scrubber } from "../../../mcp/scrubber.ts";
import type { ToolCall, ToolDefinition, ToolResult } from "../../../mcp/tools.ts";
import type { Fetch } from "../../../net/fetch.ts";
import { callTool, httpErrorIn } from "../../../openapi/call.ts";
import type { ApiTool } from "../../../openapi/tools.ts";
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

/** An API as one caller reaches it, with their credentials. */
interface Api {
  fetch: Fetch;
  secrets: string[];
  scrubber: Scrubber;
}

/** By base URL. Each belongs to one `UpstreamSpec`, which is replaced whenever the configuration changes. */
type Apis = Map<string, Api>;

export default {
  prepareSettings: async (context) => (await import("./swagger/import.ts")).prepareSettings(context),

  refresh: async (context) => (await import("./swagger/import.ts")).refresh(context),

  async upstreamSpec(context) {
    const list = async (): Promise<ToolDefinition[]> =>
      (await storedTools(context.hub.store, context.server)).map(({ definition }) => definition);
    const apis: Apis = new Map();
    return { via: "tools", tools: { list, call: (call) => callOperation(context, apis, call) }, failureIn };
  },
} satisfies ServerAdapter<SwaggerFields, SwaggerSettings>;

function failureIn(result: ToolResult): Failure | undefined {
  const error = httpErrorIn(result);
  return error && failureOfStatus("API", error.status, error.detail);
}

async function callOperation(context: UseContext<SwaggerSettings>, apis: Apis, call: ToolCall): Promise<ToolResult> {
  const { hub, caller } = context;
  const tool = (await operationsOf(context)).get(call.name);
  if (!tool) throw new Failure("not_found", `The tool '${call.name}' has just been removed.`);
  const { baseUrl } = tool.plan;
  const api = apis.get(baseUrl) ?? (await apiAt(context, baseUrl));
  apis.set(baseUrl, api);
  const { fetch, secrets, scrubber } = api;
  // Half a message leaves room for base64 and escapes.
  const maxReplyBytes = Math.floor((await settings(hub.store)).maxMessageBytes / 2);
  using hold = hub.service(InFlight).hold(caller);
  const result = await callTool(tool, call, { fetch, secrets, maxReplyBytes, hold, userId: caller.userId });
  if (scrubber.isEmpty) return result;
  const text = JSON.stringify(result);
  const scrubbed = await scrubber.longText(text, caller.userId);
  return scrubbed === text ? result : JSON.parse(scrubbed);
}

async function apiAt({ hub, server, caller }: UseContext<SwaggerSettings>, baseUrl: string): Promise<Api> {
  const { apiOrigins } = server.settings;
  const isNamed = apiOrigins.includes(new URL(baseUrl).origin);
  const destination = isNamed ? server.settings : trustingOnlyDocumentHost(server.settings);
  const { fetch, secrets } = await credentialedFetch(hub, caller, server, destination, apiOrigins);
  return {
    fetch: (url, options) => fetch(url, options).catch(asNetworkError),
    secrets,
    scrubber: new Scrubber(secrets),
  };
}

/**
 * Errors about a refused address, a missing relay or a bad redirect name a host. As a `network_error`, only editors see
 * it.
 */
function asNetworkError(error: unknown): never {
  if (!(error instanceof Failure) || error.code === "cancelled") throw error;
  throw new Failure("network_error", [error.message, error.details.instructions].filter(Boolean).join(" "));
}

function operationsOf({ hub, server }: UseContext<SwaggerSettings>): Promise<Map<string, ApiTool>> {
  return hub.store.cached(`operations ${server.id}`, async () => {
    const plans = new Map((await attachmentOf<Attachment>(hub.store, server))?.plans);
    const operations = new Map<string, ApiTool>();
    for (const { definition } of await storedTools(hub.store, server)) {
      const plan = plans.get(definition.name);
      if (plan) operations.set(definition.name, { definition, plan });
    }
    return operations;
  });
}

import type { Call } from "../../../mcp/exchange.ts";
import { Json } from "../../../mcp/json.ts";
import { errorCodes, errorReply, type Reply } from "../../../mcp/message.ts";
import type { ToolDefinition } from "../../../mcp/tools.ts";
import { sameDefinition } from "../../../mcp/tools.ts";
import type { Hub } from "../../hub.ts";
import type { StoredServer } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import type { Slot } from "../pooled-server.ts";

/** Hides, and refuses to call, any tool whose live definition is not the stored one. */
export async function callPinned(hub: Hub, server: StoredServer, slot: Slot, call: Call): Promise<Reply> {
  if (call.method !== "tools/list" && call.method !== "tools/call") return slot.call(call);
  const pinned = await pinsOf(hub, server);
  const isAccepted = (tool: Json | undefined): boolean =>
    tool !== undefined && sameDefinition(tool.toData(), pinned.get(tool.get("name")?.string ?? ""));

  if (call.method === "tools/list") {
    slot.listedPins = pinned;
    const reply = await slot.call(call);
    return reply.result
      ? { result: reply.result.with({ tools: reply.result.get("tools")?.items.filter(isAccepted) }) }
      : reply;
  }
  // A server that changes a tool on the quiet will not announce it, so it is asked before every call.
  const name = call.params.get("name")?.string ?? "";
  const live = (await slot.use((upstream) => upstream.tools.current())).get(name);
  // Rejoined, since of two names in one request the server might take the other.
  if (isAccepted(live)) return slot.call({ ...call, params: call.params.with({ name }) });
  if (!live) return errorReply(errorCodes.invalidParams, `Unknown tool: ${name}`);
  return errorReply(
    errorCodes.invalidParams,
    `The tool '${name}' is new or has changed since this server's tools were pinned. An editor can see how with ` +
      `'uip agenthub mcp diff ${server.slug}', and accept it with 'uip agenthub mcp refresh-tools ${server.slug}'.`,
  );
}

/** Tells callers when a refresh, or the end of pinning, changes what they would be shown. */
export async function announcePins(hub: Hub, server: StoredServer, slot: Slot): Promise<void> {
  if (!slot.listedPins) return;
  const pinned = server.pinTools ? await pinsOf(hub, server) : undefined;
  if (Bun.deepEquals(pinned, slot.listedPins)) return;
  slot.listedPins = pinned;
  slot.supervisor.subscribers.announce("notifications/tools/list_changed", Json.empty);
}

function pinsOf(hub: Hub, server: StoredServer): Promise<Map<string, ToolDefinition>> {
  return hub.store.cached(`pins ${server.id}`, async () => {
    return new Map((await storedTools(hub, server)).map(({ definition }) => [definition.name, definition]));
  });
}

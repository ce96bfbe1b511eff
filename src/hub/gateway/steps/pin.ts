import { remedy } from "../../../api/remedies.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { failureReply } from "../../../mcp/failures.ts";
import { Json } from "../../../mcp/json.ts";
import { errorCodes, errorReply, withMeta } from "../../../mcp/message.ts";
import { sameDefinition, type ToolDefinition } from "../../../mcp/tools.ts";
import type { StoredServer } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import type { Store } from "../../store/store.ts";
import type { PooledServer } from "../pooled-server.ts";
import type { Step } from "./step.ts";

type Pins = Map<string, ToolDefinition>;

/** With `--pin-tools`, hides and refuses any tool whose live definition is not the stored one. */
export const pin: Step = {
  appliesTo: ({ server }) => server.pinTools,

  async call(call, context, next) {
    const { hub, binding, tool: name } = context;
    if (name === undefined) return next(call, context);
    const { slug, folderKey } = binding.server;
    // A server may change a tool without announcing it, so ask before every call.
    const pooled = await context.pooled(binding);
    const live = (await pooled.liveTools()).get(name);
    if (!live) return errorReply(errorCodes.invalidParams, `Unknown tool: ${name}`);
    if (approved(live, await pinsOf(hub.store, binding.server))) return next(call, context);
    const message = `The tool '${name}' is new or has changed since this server's tools were pinned.`;
    const failure = new Failure("conflict", message, remedy({ kind: "review-tools", slug, folderKey }));
    return failureReply(failure, errorCodes.invalidParams);
  },

  async list(tools, { hub, binding, pooled }) {
    const pins = await pinsOf(hub.store, binding.server);
    const server = await pooled(binding);
    server.listedPins = pins;
    const shown = tools.map((tool) => approved(tool, pins));
    if (shown.every(Boolean) || (await server.describe()).era === "legacy") return shown.flatMap((tool) => tool ?? []);
    // A modern server may word a tool for each caller. One that `diff` finds unchanged is shown as it was pinned.
    const live = await server.liveTools();
    return tools.flatMap((tool, index) => {
      const own = live.get(tool.get("name")?.string ?? "");
      return shown[index] ?? (own && approved(own, pins)) ?? [];
    });
  },
};

/** Tells callers when a refresh, or the end of pinning, changes what they would be shown. */
export async function announcePins(store: Store, server: StoredServer, pooled: PooledServer): Promise<void> {
  if (!pooled.listedPins) return;
  const pins = server.pinTools ? await pinsOf(store, server) : undefined;
  if (Bun.deepEquals(pins, pooled.listedPins)) return;
  pooled.listedPins = pins;
  pooled.subscribers.announce("notifications/tools/list_changed", Json.empty);
}

/** The tool as it may be shown, if it is the pinned one. A UI that only one of the two has is left out. */
function approved(tool: Json, pins: Pins): Json | undefined {
  const pinned = pins.get(tool.get("name")?.string ?? "");
  if (!pinned) return undefined;
  if (sameDefinition(tool.toData(), pinned)) return tool;
  const stored = new Json(JSON.stringify(pinned));
  const plain = withoutUi(tool);
  const differsByUi =
    sameDefinition(plain.toData(), pinned) || sameDefinition(tool.toData(), withoutUi(stored).toData());
  return differsByUi ? plain : undefined;
}

function withoutUi(tool: Json): Json {
  return withMeta(tool, { ui: undefined, "ui/resourceUri": undefined });
}

function pinsOf(store: Store, server: StoredServer): Promise<Pins> {
  return store.cached(`pins ${server.id}`, async () => {
    return new Map((await storedTools(store, server)).map(({ definition }) => [definition.name, definition]));
  });
}

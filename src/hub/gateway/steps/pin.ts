import { remedy } from "../../../api/remedies.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { failureReply } from "../../../mcp/failures.ts";
import { Json } from "../../../mcp/json.ts";
import { errorCodes, errorReply } from "../../../mcp/message.ts";
import type { StoredServer } from "../../registry/servers.ts";
import type { Store } from "../../store/store.ts";
import { approved, pinsOf } from "../pins.ts";
import type { PooledServer } from "../pooled-server.ts";
import type { Step } from "./step.ts";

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
    // The stored tools are the pins.
    if (!pooled) return tools;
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

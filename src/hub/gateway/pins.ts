import { Json } from "../../mcp/json.ts";
import { withMeta } from "../../mcp/message.ts";
import { sameDefinition, type ToolDefinition } from "../../mcp/tools.ts";
import type { StoredServer } from "../registry/servers.ts";
import { storedTools } from "../registry/tools.ts";
import type { Store } from "../store/store.ts";

type Pins = Map<string, ToolDefinition>;

/** The tool as it may be shown, if it is the pinned one. A UI that only one of the two has is left out. */
export function approved(tool: Json, pins: Pins): Json | undefined {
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

export function pinsOf(store: Store, server: StoredServer): Promise<Pins> {
  return store.cached(`pins ${server.id}`, async () => {
    return new Map((await storedTools(store, server)).map(({ definition }) => [definition.name, definition]));
  });
}

import { isEnabled } from "../../../api/tool-filter.ts";
import type { ToolDefinition } from "../../../mcp/tools.ts";
import type { Caller } from "../../access/caller.ts";
import { isReadOnly } from "../../registry/read-only.ts";
import { rulesFor } from "../../registry/rules.ts";
import type { StoredServer } from "../../registry/servers.ts";

/** What the steps `filter`, `reader` and `deny` decide, for a stored tool that is shown outside `tools/list`. */
export function isCallable(caller: Caller, server: StoredServer, definition: ToolDefinition): boolean {
  return (
    isEnabled(server.toolFilter, definition.name) &&
    (caller.may("act", server.folderKey) || isReadOnly(server, definition)) &&
    rulesFor({ caller, server }, "deny", definition.name).length === 0
  );
}

import { validate } from "../../api/schema.ts";
import { matchesPattern, switchTool, type ToolFilter, type ToolSwitches, toolFilter } from "../../api/tool-filter.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { AuditEvent } from "../store/audit.ts";
import type { Actor, Store } from "../store/store.ts";
import { changedNow } from "./registrations.ts";
import { noSuchServer, type StoredServer } from "./servers.ts";
import { type StoredTool, storedTools } from "./tools.ts";

/** Enables and disables tools. The filter is read inside the transaction, so two changes at once both count. */
export async function switchTools(
  store: Store,
  actor: Actor,
  server: StoredServer,
  { enable = [], disable = [] }: ToolSwitches,
): Promise<void> {
  const tools = await storedTools(store, server);
  const [enabled = [], disabled = []] = [enable, disable].map((names) =>
    names.map((name) => resolveToolName(server, tools, name)),
  );
  const event: AuditEvent = {
    action: "server.update",
    target: server.slug,
    folderKey: server.folderKey,
    fields: ["toolFilter"],
    detail: [...enabled.map((name) => `enable ${name}`), ...disabled.map((name) => `disable ${name}`)].join(", "),
  };
  await store.change(actor, event, async ({ db }) => {
    const row = await db.selectFrom("servers").select("tool_filter").where("id", "=", server.id).executeTakeFirst();
    if (!row) throw noSuchServer(server.slug);
    let filter: ToolFilter = JSON.parse(row.tool_filter ?? "{}");
    for (const name of enabled) filter = switchTool(filter, name, true);
    for (const name of enabled) refuseIfStillDenied(filter, name);
    for (const name of disabled) filter = switchTool(filter, name, false);
    await db
      .updateTable("servers")
      .set({ tool_filter: JSON.stringify(validate(toolFilter, filter)), ...changedNow() })
      .where("id", "=", server.id)
      .execute();
  });
}

/** The name that clients call. A mistyped one would leave the tool callable, so it is refused once the tools are known. */
function resolveToolName({ slug, toolFilter: filter }: StoredServer, tools: StoredTool[], name: string): string {
  const names = tools.map(({ definition }) => definition.name);
  if (tools.length === 0 || name.includes("*") || names.includes(name)) return name;
  const renamed = tools.find(({ resource }) => resource?.name === name);
  if (renamed) return renamed.definition.name;
  if (filter?.allow?.includes(name) || filter?.deny?.includes(name)) return name;
  throw new Failure("not_found", `'${slug}' has no tool '${name}'.${didYouMean(name, names)}`, {
    instructions: `See 'uip agenthub mcp-tools list --mcp ${slug}'. If the tool is new, run 'uip agenthub mcp refresh-tools ${slug}' first.`,
  });
}

function refuseIfStillDenied({ deny = [] }: ToolFilter, name: string): void {
  const pattern = deny.find((denied) => matchesPattern(denied, name));
  if (pattern === undefined) return;
  throw new Failure("conflict", `'${name}' is disabled by the pattern '${pattern}'.`, {
    instructions: `Enable '${pattern}', and disable by name those of its tools that should stay off.`,
  });
}

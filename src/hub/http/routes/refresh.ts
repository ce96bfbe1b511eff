import type { Refresh, serverRoutes } from "../../../api/routes/servers.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { refreshTools, runRefresh } from "../../gateway/refresh.ts";
import { Jobs } from "../../jobs/runner.ts";
import { findServer } from "../../registry/servers.ts";
import { toTool } from "../../registry/tools.ts";
import type { RouteCall } from "./handler.ts";

export async function refresh({
  hub,
  caller,
  folder,
  params,
  query: { digest },
}: RouteCall<typeof serverRoutes.refreshTools>): Promise<Refresh | Response> {
  const server = await findServer(hub.store, folder().id, params.slug);
  const how = serverTypes[server.type].refresh;
  if (how === "authored")
    throw new Failure(
      "invalid_argument",
      `The tools of a ${server.type} server are not derived, so there is nothing to refresh.`,
    );
  if (how === "job") {
    const job = {
      kind: "refresh",
      target_id: server.id,
      name: server.slug,
      folder_key: server.folderKey,
    } as const;
    const { id } = await hub.service(Jobs).start(caller, job, runRefresh, digest && JSON.stringify({ digest }));
    return Response.json({ runtimeId: id } satisfies Refresh, { status: 202 });
  }
  const { tools, warnings } = await refreshTools(hub, caller, server, { digest });
  const refreshed = await findServer(hub.store, server.folderKey, server.slug);
  return { tools: tools.map((tool) => toTool(refreshed, tool)), warnings };
}

import { gatewayRoutes } from "../../api/routes/gateway.ts";
import { hasEnded, jobRoutes } from "../../api/routes/jobs.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import type { Server } from "../../api/server.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { poll, reloadViews, send } from "../data/api.ts";
import { navigate } from "../data/view.ts";
import { counted } from "../ui/format.ts";
import { toast, toastResult } from "../ui/toasts.tsx";

/** The route input that identifies a server. */
export function serverInput({ folderKey, slug }: Pick<Server, "folderKey" | "slug">): {
  folderKey: string;
  params: { slug: string };
} {
  return { folderKey, params: { slug } };
}

export async function refreshTools(server: Server): Promise<void> {
  const { folderKey, slug, name } = server;
  const refresh = await send(serverRoutes.refreshTools, { params: { folderKey, slug } });
  if (refresh?.runtimeId) await awaitJob(refresh.runtimeId);
  const { toolCount = 0 } = await send(serverRoutes.get, serverInput(server));
  toastResult(`Found ${counted(toolCount, "tool")} in`, { name, warnings: refresh?.warnings });
}

async function awaitJob(key: string): Promise<void> {
  const job = await poll(
    () => send(jobRoutes.get, { params: { key } }),
    ({ State }) => hasEnded(State),
  );
  reloadViews();
  if (job.State !== "Successful") throw new Failure("execution_failed", job.Info ?? "The refresh was stopped.");
}

export async function restartServer(server: Server): Promise<void> {
  await send(gatewayRoutes.restart, serverInput(server));
  toast(`${server.name} starts afresh once its calls have finished`);
}

export async function removeServer(server: Server): Promise<void> {
  await send(serverRoutes.delete, serverInput(server));
  closePanel();
}

export function closePanel(): void {
  navigate({ open: undefined, edit: undefined, tab: undefined, tool: undefined, find: undefined, client: undefined });
}

import { gatewayRoutes } from "../../api/routes/gateway.ts";
import { hasEnded, jobRoutes } from "../../api/routes/jobs.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import type { Server } from "../../api/server.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { poll, reloadViews, send } from "../data/api.ts";
import { Store, useStore } from "../data/store.ts";
import { navigate } from "../data/view.ts";
import { confirm } from "../ui/confirm.tsx";
import { counted } from "../ui/format.ts";
import { toast, toastResult } from "../ui/toasts.ts";

/** The route input that identifies a server. */
export function serverInput({ folderKey, slug }: Pick<Server, "folderKey" | "slug">): {
  folderKey: string;
  params: { slug: string };
} {
  return { folderKey, params: { slug } };
}

/** The ids of the servers that are being asked for their tools. */
const asked = new Store<string[]>([]);

export function useIsAsked({ id }: Server): boolean {
  return useStore(asked).includes(id);
}

async function whileAsked<Result>({ id }: Server, work: Promise<Result>): Promise<Result> {
  asked.set([...asked.value, id]);
  return work.finally(() => asked.set(asked.value.filter((other) => other !== id)));
}

/** For a pinned server with changes, opens the Changes tab instead: a refresh would accept them unseen. */
export async function refreshOrReview(server: Server): Promise<void> {
  if (!server.pinTools) return refreshTools(server);
  const { differences, digest } = await whileAsked(server, send(gatewayRoutes.review, serverInput(server)));
  if (differences.length === 0) return refreshTools(server, digest);
  navigate({ tab: "changes", tool: undefined });
  reloadViews();
}

export function refreshTools(server: Server, digest?: string): Promise<void> {
  return whileAsked(server, storeTools(server, digest));
}

async function storeTools(server: Server, digest?: string): Promise<void> {
  const { folderKey, slug, name } = server;
  const refresh = await send(serverRoutes.refreshTools, { params: { folderKey, slug }, query: { digest } });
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
  if (job.State === "Successful") return;
  // The other lines are details and stderr, which the server's panel shows.
  throw new Failure("execution_failed", job.Info?.split("\n")[0] ?? "The refresh was stopped.", job.Remedy);
}

export async function restartServer(server: Server, { force = false } = {}): Promise<void> {
  await send(gatewayRoutes.restart, { ...serverInput(server), query: { force: force ? "true" : undefined } });
  toast(`${server.name} starts afresh ${force ? "with the next call" : "once its calls have finished"}`);
}

/** For an editor who may not update the server. */
export async function deactivateServer(server: Server): Promise<void> {
  const consequence = "Calls to it will be refused, and only an admin can activate it again.";
  if (!(await confirm({ title: `Deactivate ${server.name}?`, consequence, verb: "Deactivate" }))) return;
  toastResult("Deactivated", await send(serverRoutes.deactivate, serverInput(server)));
}

export async function removeServer(server: Server): Promise<void> {
  await send(serverRoutes.delete, serverInput(server));
  closePanel();
}

export function closePanel(): void {
  navigate({ open: undefined, edit: undefined, tab: undefined, tool: undefined, find: undefined, client: undefined });
}

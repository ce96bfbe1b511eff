import type { Route } from "../../api/route.ts";
import { type Resource, routeTable } from "../../api/routes/index.ts";
import { validate } from "../../api/schema.ts";
import { Failure } from "../../system/failure.ts";
import type { Hub } from "../hub.ts";
import { type Caller, requireAccess } from "../registry/access.ts";
import { foldersOf, type StoredFolder } from "../registry/folders.ts";
import { readJsonBody } from "./body.ts";
import { folderConcerned, folderRequired } from "./folder-context.ts";
import type { RouteCall } from "./handler.ts";

// Loaded on first use: a command that runs the hub in its own process needs one or two of them.
const handlers: Record<Resource, () => Promise<object>> = {
  servers: async () => (await import("./servers.ts")).servers,
  serverCreation: async () => (await import("./server-writes.ts")).serverCreation,
  serverUpdates: async () => (await import("./server-writes.ts")).serverUpdates,
  tools: async () => (await import("./tools.ts")).tools,
  platform: async () => (await import("./platform.ts")).platform,
  processes: async () => (await import("./processes.ts")).processes,
  jobs: async () => (await import("./jobs.ts")).jobs,
  agents: async () => (await import("./agents.ts")).agents,

  connections: async () => (await import("./connections.ts")).connections,
  serverUserConnections: async () => (await import("./user-connections.ts")).serverUserConnections,
  agentUserConnections: async () => (await import("./user-connections.ts")).agentUserConnections,

  folders: async () => (await import("./folders.ts")).folders,
  assets: async () => (await import("./assets.ts")).assets,

  gateway: async () => (await import("./gateway.ts")).gateway,
  tunnels: async () => (await import("./tunnels.ts")).tunnels,

  users: async () => (await import("./users.ts")).users,
  tokens: async () => (await import("./users.ts")).tokens,

  console: async () => (await import("./console.ts")).consoleHandlers,
  hub: async () => (await import("./hub.ts")).hubHandlers,
};

type Handler = (call: RouteCall) => Promise<unknown>;

/** Serves a REST request. `path` is below the organization and tenant. */
export async function serveRoute(hub: Hub, request: Request, path: string, caller: Caller): Promise<Response> {
  const { resource, name, route, params } = match(request.method, path);
  if (route.access === "admin") requireAccess(caller, route.access, undefined);
  const folder = await folderConcerned(hub, request, route, params);
  const isFolderRole = route.access === "user" || route.access === "editor";
  if (isFolderRole && !folder && !route.anyFolder) throw folderRequired();
  requireAccess(caller, route.access, folder?.id);

  const call = {
    hub,
    caller,
    request,
    params,
    body: route.body && validate(route.body, await readJsonBody(hub, request, route)),
    query: route.query && validate(route.query, Object.fromEntries(new URL(request.url).searchParams)),
    namedFolder: folder,
    folder(): StoredFolder {
      if (!folder) throw folderRequired();
      return folder;
    },
    folders: async () => (folder ? [folder] : foldersOf(hub, caller, route.access === "editor" ? "editor" : "user")),
  };
  // Each resource's `Handlers` type has one for each of its routes.
  const handler = Reflect.get(await handlers[resource](), name) as Handler;
  const reply = await handler(call as RouteCall);
  if (reply instanceof Response) return reply;
  return reply === undefined ? new Response(null, { status: 204 }) : Response.json(reply, { status: route.status });
}

const rows = Object.entries(routeTable).flatMap(([resource, routes]) =>
  Object.entries<Route>(routes).map(([name, route]) => ({
    resource: resource as Resource,
    name,
    route,
    prefix: route.path.replace(/\{.*/, "").toLowerCase(),
  })),
);

function match(method: string, path: string): (typeof rows)[number] & { params: Record<string, string> } {
  const lowered = path.toLowerCase();
  for (const row of rows) {
    if (row.route.method !== method || !lowered.startsWith(row.prefix)) continue;
    const pattern = row.route.path.replace(/[.()]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
    const found = new RegExp(`^${pattern}/?$`, "i").exec(path);
    if (!found) continue;
    // Decoded only now, since a name may hold an encoded slash.
    return {
      ...row,
      params: Object.fromEntries(Object.entries(found.groups ?? {}).map(([key, value]) => [key, decode(value)])),
    };
  }
  throw new Failure("not_found", `This hub has no route ${method} ${path}.`, {
    instructions: "Check the path, and that uip and the hub are the same version.",
  });
}

function decode(segment: string): string {
  try {
    if (!segment.includes("%00")) return decodeURIComponent(segment);
  } catch {}
  throw new Failure("invalid_argument", "The path is not valid percent-encoded text.");
}

import type { Route } from "../../api/route.ts";
import { type Resource, routeTables } from "../../api/routes/index.ts";
import { validate } from "../../api/schema.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { nestsDeeperThan } from "../../mcp/json-scan.ts";
import { parseLongJson, shortLength } from "../../mcp/long-json.ts";
import type { Hold } from "../../mcp/shares.ts";
import { type Caller, requireCaller } from "../access/caller.ts";
import { InFlight } from "../access/in-flight.ts";
import { routePermissions } from "../access/permissions.ts";
import { foldersOf, type StoredFolder } from "../folders/folders.ts";
import type { Hub } from "../hub.ts";
import { settings } from "../store/settings.ts";
import { folderConcerned, folderRequired } from "./folder-context.ts";
import { folders } from "./routes/folders.ts";
import type { RouteCall } from "./routes/handler.ts";
import { servers } from "./routes/servers.ts";

// Most commands need folders or servers, and at most one of the others, so those are loaded on first use.
const handlers: Record<Resource, () => Promise<object>> = {
  servers: async () => servers,
  serverCreation: async () => (await import("./routes/server-writes.ts")).serverCreation,
  serverUpdates: async () => (await import("./routes/server-writes.ts")).serverUpdates,
  packages: async () => (await import("./routes/packages.ts")).packages,
  tools: async () => (await import("./routes/tools.ts")).tools,
  rules: async () => (await import("./routes/rules.ts")).rules,
  approvals: async () => (await import("./routes/rules.ts")).approvals,
  toolsets: async () => (await import("./routes/toolsets.ts")).toolsets,
  guardrails: async () => (await import("./routes/guardrails.ts")).guardrails,
  platform: async () => (await import("./routes/platform.ts")).platform,
  processes: async () => (await import("./routes/processes.ts")).processes,
  jobs: async () => (await import("./routes/jobs.ts")).jobs,
  agents: async () => (await import("./routes/agents.ts")).agents,

  connections: async () => (await import("./routes/connections.ts")).connections,
  serverUserConnections: async () => (await import("./routes/user-connections.ts")).serverUserConnections,
  agentUserConnections: async () => (await import("./routes/user-connections.ts")).agentUserConnections,

  folders: async () => folders,
  assets: async () => (await import("./routes/assets.ts")).assets,

  gateway: async () => (await import("./routes/gateway.ts")).gateway,
  children: async () => (await import("./routes/children.ts")).children,
  tunnels: async () => (await import("./routes/tunnels.ts")).tunnels,

  users: async () => (await import("./routes/users.ts")).users,
  tokens: async () => (await import("./routes/users.ts")).tokens,
  groups: async () => (await import("./routes/groups.ts")).groups,
  sso: async () => (await import("./routes/sso.ts")).sso,
  audit: async () => (await import("./routes/audit.ts")).audit,
  removals: async () => (await import("./routes/removals.ts")).removals,

  consent: async () => (await import("./routes/consent.ts")).consent,
  console: async () => (await import("./routes/users.ts")).consoleHandlers,
  hub: async () => (await import("./routes/hub.ts")).hubHandlers,
};

type Handler = (call: RouteCall) => Promise<unknown>;

/** Serves a REST request. `path` is below the organization and tenant. */
export async function serveRoute(hub: Hub, request: Request, path: string, sender: Caller): Promise<Response> {
  const { store } = hub;
  const { resource, name, route, params } = await match(request.method, path);
  const permission = route.acts ? "act" : routePermissions[route.access];
  if (permission === "administer") sender.require(permission);
  const folder = await folderConcerned(store, request, route, params);
  const authorize = (caller: Caller): Caller => {
    if (permission === "administer") caller.require(permission);
    else if (permission && folder) caller.requireIn(permission, folder.id);
    // With no folder, an `anyFolder` route narrows itself to those where the caller has the permission.
    else if (permission && !route.anyFolder) throw folderRequired();
    return caller;
  };
  let caller = authorize(sender.forWork());
  using hold = route.body && hub.service(InFlight).hold(sender);
  const json = hold && (await readJsonBody(hub, request, route, sender, hold));
  // The body may have taken minutes to arrive.
  if (route.body) caller = authorize((await requireCaller(store, sender)).forWork(sender.shell));

  const call = {
    hub,
    store,
    caller,
    request,
    params,
    body: route.body && validate(route.body, json),
    query: route.query && validate(route.query, Object.fromEntries(new URL(request.url).searchParams)),
    namedFolder: folder,
    folder(): StoredFolder {
      if (!folder) throw folderRequired();
      return folder;
    },
    folders: async () => (folder ? [folder] : foldersOf(hub.store, caller, permission === "edit" ? "edit" : "use")),
  };
  // Each resource's `Handlers` type has one for each of its routes.
  const handler = Reflect.get(await handlers[resource](), name) as Handler;
  const reply = await handler(call as RouteCall);
  if (reply instanceof Response) return reply;
  return reply === undefined ? new Response(null, { status: 204 }) : Response.json(reply, { status: route.status });
}

interface Match {
  resource: Resource;
  name: string;
  route: Route;
  params: Record<string, string>;
}

async function match(method: string, path: string): Promise<Match> {
  const lowered = path.toLowerCase();
  for (const resource of Object.keys(routeTables) as Resource[]) {
    for (const [name, route] of Object.entries<Route>(await routeTables[resource]())) {
      if (route.method !== method || !lowered.startsWith(route.path.replace(/\{.*/, "").toLowerCase())) continue;
      const pattern = route.path.replace(/[.()]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
      const found = new RegExp(`^${pattern}/?$`, "i").exec(path);
      if (!found) continue;
      // Decoded only now, since a name may hold an encoded slash.
      const params = Object.entries(found.groups ?? {}).map(([key, value]) => [key, decode(value)]);
      return { resource, name, route, params: Object.fromEntries(params) };
    }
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

const maxPayloadBytes = 8 * 2 ** 20;

/** The fields in which the wire holds JSON in a string. */
const holdsJson = /(?:Schema|Json|^InputArguments|^metadata)$/;

async function readJsonBody(
  hub: Hub,
  request: Request,
  { access }: Route,
  sender: Caller,
  hold: Hold,
): Promise<unknown> {
  const { maxDocumentBytes, maxNesting } = await settings(hub.store);
  // Those who register servers may send a whole OpenAPI document, which grows when it is escaped into a string.
  const maxBytes = access === "editor" ? maxPayloadBytes + 2 * maxDocumentBytes : maxPayloadBytes;
  const bytes = await hub.service(InFlight).read(request, { sender, hold, maxBytes, what: "The request" });
  const text = new TextDecoder().decode(bytes);
  const refuseDeep = (json: string, what: string): void => {
    if (!nestsDeeperThan(json, maxNesting)) return;
    throw new Failure("too_large", `${what} is nested deeper than the limit of ${maxNesting} levels.`, {
      instructions: "Flatten it, or have an admin raise it: uip hub config set maxNesting <number>",
    });
  };
  try {
    refuseDeep(text, "The request");
    // Refuses what has so many values that parsing it would hold up other requests.
    if (text.length > shortLength) await parseLongJson(text, { nesting: maxNesting, isRelayed: false });
    return JSON.parse(text, (field, value: unknown) => {
      if (typeof value === "string" && holdsJson.test(field)) refuseDeep(value, field);
      return value;
    });
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("invalid_argument", "The request's body is not JSON.");
  }
}

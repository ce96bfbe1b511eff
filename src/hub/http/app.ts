import { signInRedirectPath } from "../../api/routes/connections.ts";
import { type HubDiscovery, hubDiscoveryPath } from "../../api/routes/hub.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { version } from "../../self.ts";
import { authenticate, type Caller, callerFor } from "../access/caller.ts";
import { shellOf } from "../access/shell.ts";
import { type Admission, type Admissions, admissionsFor } from "../admissions.ts";
import { failureResponse } from "../failures.ts";
import type { AgentPath } from "../gateway/a2a/relay.ts";
import { type Hub, organization, replicaPath, tenant } from "../hub.ts";
import type { ConsoleFiles } from "./console.ts";
import { screen } from "./guard.ts";
import { health, metrics } from "./monitoring.ts";

interface Visit {
  hub: Hub;
  request: Request;
  /** Throws if the request does not say who makes it. */
  identify(): Promise<Caller>;
  admissions?: Admissions;
}

type Serve = (visit: Visit, parts: RegExpExecArray) => Promise<Response>;

const consolePaths = /^\/(?:$|console(?:$|\/))/;

/** By whole path. */
const atRoot = new Map<string, (visit: Visit) => Promise<Response>>([
  [hubDiscoveryPath, async () => Response.json({ organization, tenant, version } satisfies HubDiscovery)],
  [signInRedirectPath, async ({ hub, request }) => (await import("./oauth-redirect.ts")).takeRedirect(hub, request)],
  ["/metrics", async ({ hub, identify }) => metrics(hub, await identify())],
]);

/** By what follows the organization and tenant. The first that matches serves. */
const inTenant: [RegExp, Serve][] = [
  [/^\/agenthub_\/mcp\/([\w-]+)\/([\w-]+)\/?$/i, serveMcp],
  [/^\/agenthub_\/a2a\/remote\/(?<folderKey>[\w-]+)\/(?<slug>[\w-]+)(?<rest>\/.*|)$/i, serveAgent],
  [/^\/.*/, serveRest],
];

/** Answers a request from the network. */
export async function handlePublic(hub: Hub, request: Request, consoleFiles?: ConsoleFiles): Promise<Response> {
  try {
    const admissions = admissionsFor(hub, request);
    const admitted = admissions?.find(request);
    if (admitted) return await admitted.serve(request);

    const path = pathOf(request);
    // Balancers and replicas call by whatever name they like, so these two are not screened.
    if (path === "/healthz") return await health(hub);
    if (path === replicaPath && hub.replica) return hub.replica.admit(request);
    return await screen(hub, request, () =>
      consoleFiles && consolePaths.test(path)
        ? import("./console.ts").then(({ serveConsole }) => serveConsole(hub, request, path, consoleFiles))
        : answer({ hub, request, admissions, identify: () => authenticate(hub, request) }, path),
    );
  } catch (error) {
    return failureResponse(hub, error);
  }
}

/** Answers a request from this process or the hub's socket, which only the hub's owner can make. */
export function handleLocal(hub: Hub, request: Request): Promise<Response> {
  const identify = async (): Promise<Caller> => ({
    ...(await callerFor(hub, hub.identity.ownerId)),
    shell: shellOf(request),
  });
  return answer({ hub, request, identify }, pathOf(request));
}

function answer(visit: Visit, path: string): Promise<Response> {
  return dispatch(visit, path).catch((error) => failureResponse(visit.hub, error));
}

function dispatch(visit: Visit, path: string): Promise<Response> {
  const below = belowTenant(visit.hub, path) ?? "";
  for (const [pattern, serve] of inTenant) {
    const parts = pattern.exec(below);
    if (parts) return serve(visit, parts);
  }
  return (atRoot.get(path) ?? serveNothing)(visit);
}

async function serveMcp(visit: Visit, [, folderKey = "", slug = ""]: string[]): Promise<Response> {
  const { hub, request } = visit;
  const { replica } = hub;
  const caller = await visit.identify();
  const serve: Admission["serve"] = replica
    ? (next) => replica.handle(next, caller, folderKey, slug)
    : await hub.service((await import("../gateway/gateway.ts")).Gateway).admit(caller, folderKey, slug);
  visit.admissions?.keep(request, { caller, serve });
  return serve(request);
}

async function serveAgent(visit: Visit, { groups }: RegExpExecArray): Promise<Response> {
  const caller = await identifyAfresh(visit);
  return (await import("../gateway/a2a/relay.ts")).relayToAgent(
    visit.hub,
    visit.request,
    caller,
    groups as unknown as AgentPath,
  );
}

async function serveRest(visit: Visit, [path]: RegExpExecArray): Promise<Response> {
  const caller = await identifyAfresh(visit);
  return (await import("./router.ts")).serveRoute(visit.hub, visit.request, path, caller);
}

async function serveNothing(): Promise<Response> {
  throw new Failure("not_found", "Nothing is served at this path.", {
    instructions: `This hub's API and servers are under /${organization}/${tenant}.`,
  });
}

/** One command's requests may each reach another replica, and must each see what the last one did. */
async function identifyAfresh({ hub, identify }: Visit): Promise<Caller> {
  await hub.store.driver.catchUp?.();
  return identify();
}

/** The rest of a path that starts with this hub's organization and tenant, by name or by id. */
function belowTenant({ identity }: Hub, path: string): string | undefined {
  const [, first = "", second = "", rest] = /^\/([^/]+)\/([^/]+)(\/.*)$/.exec(path) ?? [];
  const isOurs =
    [organization, identity.organizationId].includes(first.toLowerCase()) &&
    [tenant, identity.tenantId].includes(second.toLowerCase());
  return isOurs ? rest : undefined;
}

function pathOf({ url }: Request): string {
  const query = url.indexOf("?");
  return url.slice(url.indexOf("/", "https://".length), query < 0 ? undefined : query);
}

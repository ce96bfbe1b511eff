import { toProblem } from "../api/problem.ts";
import { signInRedirectPath } from "../api/routes/connections.ts";
import { type HubDiscovery, hubDiscoveryPath } from "../api/routes/hub.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { version } from "../system/self.ts";
import type { AgentPath } from "./a2a/relay.ts";
import type { Gateway } from "./gateway/gateway.ts";
import { type Hub, organization, replicaPath, tenant } from "./hub.ts";
import { authenticate, type Caller, callerFor, requireAdmin } from "./registry/access.ts";
import { shellOf } from "./shell.ts";
import type { ConsoleFiles } from "./web/console.ts";
import { screen } from "./web/guard.ts";

const consolePaths = /^\/(?:$|console(?:$|\/))/;
const mcpPath = /^\/agenthub_\/mcp\/([\w-]+)\/([\w-]+)\/?$/i;
const a2aPath = /^\/agenthub_\/a2a\/remote\/(?<folderKey>[\w-]+)\/(?<slug>[\w-]+)(?<rest>\/.*|)$/i;

/** Loaded on first use, and kept, since `import()` costs as much as the rest of a tool call. */
let gatewayModule: typeof import("./gateway/gateway.ts") | undefined;

/** Answers a request from the network. */
export async function handlePublic(hub: Hub, request: Request, consoleFiles?: ConsoleFiles): Promise<Response> {
  const path = pathOf(request);
  // Balancers probe by whatever name they like.
  if (path === "/healthz") return health(hub);
  try {
    if (path === replicaPath && hub.replica) return hub.replica.admit(request);
    if (consoleFiles && consolePaths.test(path)) {
      const { serveConsole } = await import("./web/console.ts");
      return await screen(hub, request, () => serveConsole(hub, request, path, consoleFiles));
    }
    return await screen(hub, request, () =>
      dispatch(hub, request, path, () => authenticate(hub, request)).catch((error) => failureResponse(hub, error)),
    );
  } catch (error) {
    return failureResponse(hub, error);
  }
}

/** Answers a request from this process or the hub's socket, which only the hub's owner can make. */
export function handleLocal(hub: Hub, request: Request): Promise<Response> {
  const owner = async (): Promise<Caller> => ({
    ...(await callerFor(hub, hub.identity.ownerId)),
    shell: shellOf(request),
  });
  return dispatch(hub, request, pathOf(request), owner).catch((error) => failureResponse(hub, error));
}

async function dispatch(hub: Hub, request: Request, path: string, identify: () => Promise<Caller>): Promise<Response> {
  if (path === hubDiscoveryPath) return Response.json({ organization, tenant, version } satisfies HubDiscovery);
  if (path === "/metrics") return metrics(hub, await identify());
  if (path === signInRedirectPath && request.method === "GET") {
    return (await import("./connections/redirect.ts")).takeRedirect(hub, request);
  }
  const below = belowTenant(hub, path);
  if (below === undefined) {
    throw new Failure("not_found", "Nothing is served at this path.", {
      instructions: `This hub's API and servers are under /${organization}/${tenant}.`,
    });
  }
  const [, folderKey, slug] = mcpPath.exec(below) ?? [];
  // One command's requests may each reach another replica, and must each see what the last one did.
  if (!slug) await hub.store.driver.catchUp?.();
  const caller = await identify();
  if (folderKey && slug) return (hub.replica ?? (await gatewayOf(hub))).handle(request, caller, folderKey, slug);
  const agent = a2aPath.exec(below)?.groups as AgentPath | undefined;
  if (agent) return (await import("./a2a/relay.ts")).relayToAgent(hub, request, caller, agent);
  const { serveRoute } = await import("./routes/router.ts");
  return serveRoute(hub, request, below, caller);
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

async function gatewayOf(hub: Hub): Promise<Gateway> {
  gatewayModule ??= await import("./gateway/gateway.ts");
  return hub.service(gatewayModule.Gateway);
}

async function metrics(hub: Hub, caller: Caller): Promise<Response> {
  requireAdmin(caller, "read the metrics");
  const gateway = await gatewayOf(hub);
  return new Response(gateway.callLog.metrics.render(gateway.status()), {
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
  });
}

async function health(hub: Hub): Promise<Response> {
  try {
    await hub.store.db
      .selectFrom("hub")
      .select("revision")
      .execute({ signal: AbortSignal.timeout(3000) });
    return Response.json({ status: "ok" });
  } catch {
    return Response.json({ status: "database unavailable" }, { status: 503 });
  }
}

export function failureResponse(hub: Hub, error: unknown): Response {
  const problem = toProblem(asFailure(hub, error));
  return Response.json(problem, {
    status: problem.status,
    headers: {
      "content-type": "application/problem+json",
      ...(problem.status === 401 && { "www-authenticate": 'Bearer realm="uip"' }),
    },
  });
}

/** What to tell a caller about an error. An unexpected one may hold anything, so only the log gets it. */
export function asFailure(hub: Hub, error: unknown): Failure {
  const known = error instanceof Failure ? error : hub.store.driver.explain(error);
  if (known) return known;
  hub.log.error(`Unexpected fault: ${messageOf(error)}`);
  hub.log.debug(String((error as Error | undefined)?.stack));
  return new Failure("server_error", "The hub met an unexpected fault.", { instructions: "Its log has the cause." });
}

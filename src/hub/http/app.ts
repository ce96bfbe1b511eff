import { problemResponse } from "../../api/problem.ts";
import {
  clientDocumentPath,
  hubDiscoveryPath,
  hubOrganization,
  hubTenant,
  replicaPath,
  signInRedirectPath,
} from "../../api/route.ts";
import type { HubDiscovery } from "../../api/routes/hub.ts";
import { nextTurn } from "../../children/turns.ts";
import { Failure, type FailureCode } from "../../diagnostics/failure.ts";
import { version } from "../../self.ts";
import { type Caller, requireCaller } from "../access/caller.ts";
import { InFlight, lateBody } from "../access/in-flight.ts";
import { shellOf } from "../access/shell.ts";
import type { AgentPath } from "../gateway/a2a/relay.ts";
import type { Hub } from "../hub.ts";
import { replicaOf } from "../replicas/index.ts";
import { belowTenant } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { Listener } from "../tunnels/sockets.ts";
import { authenticate, type Incoming } from "./authenticate.ts";
import type { ConsoleFiles } from "./console.ts";
import { guardHostAndOrigin } from "./guard.ts";
import { serveRoute } from "./router.ts";

type Serve = (incoming: Incoming, parts: RegExpExecArray) => Promise<Response>;

const ssoPattern = /^\/sso(?:\/(?:start|callback|finish))?$/;
const consolePattern = /^\/(?:$|console(?:$|\/))/;
const oauthServerPattern = /^\/(?:\.well-known\/oauth-|oauth\/(?:register|authorize|token|revoke)$)/;

/** Less than a request's headers may take, so it may be read from a caller who is not known yet. */
const shortBodyBytes = 8 * 1024;

/** The others are ordinary answers to a command, such as a name that is taken. */
const loggedRefusals: FailureCode[] = ["unauthenticated", "permission_denied", "rate_limited", "too_large"];

/** By whole path. */
const atRoot = new Map<string, (incoming: Incoming) => Promise<Response>>([
  [
    hubDiscoveryPath,
    async () => Response.json({ organization: hubOrganization, tenant: hubTenant, version } satisfies HubDiscovery),
  ],
  [signInRedirectPath, async ({ hub, request }) => (await import("./oauth-redirect.ts")).takeRedirect(hub, request)],
  [
    clientDocumentPath,
    async ({ hub }) => (await import("../connections/client-identity.ts")).clientDocument(hub.store),
  ],
  ["/metrics", async ({ hub, identify }) => metrics(hub, await identify("metrics"))],
]);

/** By what follows the organization and tenant. The first that matches serves. */
const inTenant: [RegExp, Serve][] = [
  [/^\/agenthub_\/mcp\/([\w-]+)(?:\/([\w-]+))?\/?$/i, serveMcp],
  [/^\/agenthub_\/a2a\/remote\/(?<folderKey>[\w-]+)\/(?<slug>[\w-]+)(?<rest>\/.*|)$/i, serveAgent],
  [/^\/.*/, serveRest],
];

/** Answers a request from the network. */
export async function handlePublic(
  hub: Hub,
  request: Request,
  consoleFiles?: ConsoleFiles,
  listener?: Listener,
): Promise<Response> {
  try {
    const path = pathOf(request);
    // Load balancers and replicas may use any host name, so these two paths skip the `Host` and `Origin` checks.
    if (path === "/healthz") return await health(hub.store);
    if (path === replicaPath && hub.isReplica) return (await replicaOf(hub)).acceptPeer(request);
    if (oauthServerPattern.test(path)) return await serveOAuth(hub, request, path, listener);
    if (ssoPattern.test(path)) {
      const { serveSso } = await import("./sso.ts");
      const peer = listener?.requestIP(request)?.address;
      return await guardHostAndOrigin(hub.store, request, () => serveSso(hub, request, path, peer));
    }
    // Access is checked once a body is in. Reading a short one first saves checking it twice.
    const shortBody = isShortMcpMessage(request, path) ? await hub.service(InFlight).readShort(request) : undefined;
    return await guardHostAndOrigin(hub.store, request, () =>
      consoleFiles && consolePattern.test(path)
        ? import("./console.ts").then(({ serveConsole }) => serveConsole(hub.store, request, path, consoleFiles))
        : answer({ hub, request, shortBody, identify: (audience) => authenticate(hub.store, request, audience) }, path),
    );
  } catch (error) {
    return refusal(hub, request, error);
  }
}

/** Answers a request from this process or the hub's socket, which only the hub's owner can make. */
export function handleLocal(hub: Hub, request: Request): Promise<Response> {
  const identify = async (): Promise<Caller> =>
    (await requireCaller(hub.store, { userId: hub.store.identity.ownerId })).forWork(shellOf(request));
  return answer({ hub, request, identify }, pathOf(request));
}

function answer(incoming: Incoming, path: string): Promise<Response> {
  return dispatch(incoming, path).catch((error) =>
    withChallenge(incoming, path, refusal(incoming.hub, incoming.request, error)),
  );
}

/** A 401 from an MCP URL says where to sign in. */
async function withChallenge({ hub, request }: Incoming, path: string, response: Response): Promise<Response> {
  if (response.status !== 401) return response;
  const challenge = await (await import("../oauth-server/metadata.ts")).challengeFor(hub.store, request, path);
  if (challenge) response.headers.set("www-authenticate", challenge);
  return response;
}

function refusal(hub: Hub, request: Request, error: unknown): Response {
  const failure = hub.explain(error);
  const level = loggedRefusals.includes(failure.code) || pathOf(request).includes("/agenthub_/mcp/") ? "warn" : "debug";
  if (hub.isServing)
    hub.events[level](`Refused ${request.method} ${pathOf(request).slice(0, 200)}: ${failure.message}`);
  const response = problemResponse(failure);
  // Otherwise the connection would go on waiting for the rest of the body.
  if (failure.details.reason === lateBody) response.headers.set("connection", "close");
  return response;
}

function dispatch(incoming: Incoming, path: string): Promise<Response> {
  const below = belowTenant(incoming.hub.store, path) ?? "";
  for (const [pattern, serve] of inTenant) {
    const parts = pattern.exec(below);
    if (parts) return serve(incoming, parts);
  }
  return (atRoot.get(path) ?? serveNothing)(incoming);
}

/** Kept, since `import()` is too slow for the path that every call takes. */
let mcp: typeof import("./mcp.ts") | undefined;

function serveMcp(incoming: Incoming, parts: RegExpExecArray): Promise<Response> {
  if (mcp) return mcp.serveMcp(incoming, { folderKey: parts[1] ?? "", slug: parts[2] });
  return import("./mcp.ts").then((loaded) => {
    mcp = loaded;
    return serveMcp(incoming, parts);
  });
}

async function serveAgent(incoming: Incoming, { groups }: RegExpExecArray): Promise<Response> {
  const caller = await identifyAfresh(incoming);
  const { relayToAgent } = await import("../gateway/a2a/relay.ts");
  return relayToAgent(incoming.hub, incoming.request, caller, groups as unknown as AgentPath);
}

async function serveRest(incoming: Incoming, [path]: RegExpExecArray): Promise<Response> {
  // One takes a millisecond or so, and hundreds may arrive together.
  if (incoming.hub.isServing) await nextTurn();
  const caller = await identifyAfresh(incoming);
  return serveRoute(incoming.hub, incoming.request, path, caller);
}

/** These endpoints use no cookie and tell no secret, so a client may call them from any web origin. */
async function serveOAuth(hub: Hub, request: Request, path: string, listener?: Listener): Promise<Response> {
  const endpoints = await import("../oauth-server/endpoints.ts");
  const serve = (): Promise<Response> =>
    endpoints.serveOAuth({ hub, request, path, peer: listener?.requestIP(request)?.address });
  return guardHostAndOrigin(hub.store, request, serve, "any");
}

async function serveNothing(): Promise<Response> {
  throw new Failure("not_found", "Nothing is served at this path.", {
    instructions: `This hub's API and servers are under /${hubOrganization}/${hubTenant}.`,
  });
}

/** Catches up with the database first: a command's previous request may have changed it through another replica. */
async function identifyAfresh({ hub, identify }: Incoming): Promise<Caller> {
  await hub.store.driver.catchUp?.();
  return identify();
}

function isShortMcpMessage({ headers }: Request, path: string): boolean {
  return path.includes("/agenthub_/mcp/") && Number(headers.get("content-length") ?? Infinity) <= shortBodyBytes;
}

function pathOf({ url }: Request): string {
  const query = url.indexOf("?");
  return url.slice(url.indexOf("/", "https://".length), query < 0 ? undefined : query);
}

async function metrics(hub: Hub, caller: Caller): Promise<Response> {
  caller.require("readMetrics", "read the metrics");
  const [{ Gateway }, { CallLog }] = await Promise.all([
    import("../gateway/gateway.ts"),
    import("../gateway/call-log.ts"),
  ]);
  return new Response(hub.service(CallLog).metrics.render(hub.service(Gateway).status()), {
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
  });
}

async function health(store: Store): Promise<Response> {
  try {
    await store.db
      .selectFrom("hub")
      .select("revision")
      .execute({ signal: AbortSignal.timeout(3000) });
    return Response.json({ status: "ok" });
  } catch {
    return Response.json({ status: "database unavailable" }, { status: 503 });
  }
}

import type { Route } from "../route.ts";
import type { ServerType } from "../server-types/server-type.ts";

/**
 * Every REST route, by resource. The hub serves exactly these. Each table is loaded on first use, since building its
 * schemas would show in a command's start-up; the router tries them in this order.
 */
export const routeTables = {
  servers: async () => (await import("./servers.ts")).serverRoutes,
  folders: async () => (await import("./folders.ts")).folderRoutes,
  serverCreation: () => byServerType(({ create }) => create),
  serverUpdates: () => byServerType(({ update }) => update),
  tools: async () => (await import("./tools.ts")).toolRoutes,
  rules: async () => (await import("./rules.ts")).ruleRoutes,
  approvals: async () => (await import("./rules.ts")).approvalRoutes,
  toolsets: async () => (await import("./toolsets.ts")).toolsetRoutes,
  guardrails: async () => (await import("./guardrails.ts")).guardrailRoutes,
  hub: async () => (await import("./hub.ts")).hubRoutes,
  gateway: async () => (await import("./gateway.ts")).gatewayRoutes,
  children: async () => (await import("./children.ts")).childRoutes,
  platform: async () => (await import("./platform.ts")).platformRoutes,
  agents: async () => (await import("./agents.ts")).agentRoutes,
  assets: async () => (await import("./assets.ts")).assetRoutes,
  processes: async () => (await import("./processes.ts")).processRoutes,
  jobs: async () => (await import("./jobs.ts")).jobRoutes,
  connections: async () => (await import("./connections.ts")).connectionRoutes,
  serverUserConnections: async () => (await import("./connections.ts")).serverUserConnectionRoutes,
  agentUserConnections: async () => (await import("./connections.ts")).agentUserConnectionRoutes,
  packages: async () => (await import("./packages.ts")).packageRoutes,
  users: async () => (await import("./users.ts")).userRoutes,
  tokens: async () => (await import("./users.ts")).tokenRoutes,
  groups: async () => (await import("./groups.ts")).groupRoutes,
  sso: async () => (await import("./sso.ts")).ssoRoutes,
  audit: async () => (await import("./audit.ts")).auditRoutes,
  removals: async () => (await import("./removals.ts")).removalRoutes,
  tunnels: async () => (await import("./tunnels.ts")).tunnelRoutes,
  console: async () => (await import("./console.ts")).consoleRoutes,
  consent: async () => (await import("./consent.ts")).consentRoutes,
} satisfies Record<string, () => Promise<Record<string, Route>>>;

export type Resource = keyof typeof routeTables;

async function byServerType(routeOf: (type: ServerType) => Route): Promise<Record<string, Route>> {
  const { serverTypes } = await import("../server-types/index.ts");
  return Object.fromEntries(Object.values(serverTypes).map((type) => [type.name, routeOf(type)]));
}

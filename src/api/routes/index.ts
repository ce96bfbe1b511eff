import type { Route } from "../route.ts";
import { serverTypes } from "../server-types/index.ts";
import { agentRoutes } from "./agents.ts";
import { assetRoutes } from "./assets.ts";
import { agentUserConnectionRoutes, connectionRoutes, serverUserConnectionRoutes } from "./connections.ts";
import { consoleRoutes } from "./console.ts";
import { folderRoutes } from "./folders.ts";
import { gatewayRoutes } from "./gateway.ts";
import { hubRoutes } from "./hub.ts";
import { jobRoutes } from "./jobs.ts";
import { platformRoutes } from "./platform.ts";
import { processRoutes } from "./processes.ts";
import { serverRoutes } from "./servers.ts";
import { toolRoutes } from "./tools.ts";
import { tunnelRoutes } from "./tunnels.ts";
import { tokenRoutes, userRoutes } from "./users.ts";

const types = Object.values(serverTypes);

/** Every REST route, by resource. The hub serves exactly these. */
export const routeTable = {
  servers: serverRoutes,
  serverCreation: Object.fromEntries(types.map(({ name, create }) => [name, create])),
  serverUpdates: Object.fromEntries(types.map(({ name, update }) => [name, update])),
  tools: toolRoutes,
  platform: platformRoutes,
  agents: agentRoutes,
  folders: folderRoutes,
  assets: assetRoutes,
  processes: processRoutes,
  jobs: jobRoutes,
  connections: connectionRoutes,
  serverUserConnections: serverUserConnectionRoutes,
  agentUserConnections: agentUserConnectionRoutes,
  users: userRoutes,
  tokens: tokenRoutes,
  gateway: gatewayRoutes,
  tunnels: tunnelRoutes,
  console: consoleRoutes,
  hub: hubRoutes,
} satisfies Record<string, Record<string, Route>>;

export type Resource = keyof typeof routeTable;

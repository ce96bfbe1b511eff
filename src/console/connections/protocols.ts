import {
  agentUserConnectionRoutes,
  type connectorKeys,
  serverUserConnectionRoutes,
} from "../../api/routes/connections.ts";

export type Protocol = keyof typeof connectorKeys;

export const protocols = {
  mcp: { title: "MCP server", userConnections: serverUserConnectionRoutes },
  a2a: { title: "A2A agent", userConnections: agentUserConnectionRoutes },
} satisfies Record<Protocol, object>;

import { agentHub, defineRoutes, replyOf } from "../route.ts";

interface PlatformService {
  serviceName: string;
  displayName: string;
}

interface PlatformTool {
  name: string;
  description: string;
  /** JSON in a string. */
  inputSchema?: string;
}

const services = `${agentHub}/api/servers/platform-mcp/services` as const;

export const platformRoutes = defineRoutes({
  services: {
    method: "GET",
    path: services,
    evidence: "inferred",
    access: "signed-in",
    reply: replyOf<PlatformService[]>(),
  },
  tools: {
    method: "GET",
    path: `${services}/{service}/tools`,
    evidence: "inferred",
    access: "signed-in",
    reply: replyOf<PlatformTool[]>(),
  },
});

import type { VNode } from "preact";
import type { Isolation, Server } from "../../api/server.ts";
import { type ServerTypeName, typeOf } from "../../api/server-types/index.ts";
import { HealthStatus } from "../ui/health.tsx";
import type { IconName } from "../ui/icon.tsx";
import { Status, Tag } from "../ui/labels.tsx";
import { useIsAsked } from "./actions.ts";

interface TypeLabel {
  title: string;
  icon: IconName;
}

/** In the order in which the types are offered. */
export const typeLabels: Record<ServerTypeName, TypeLabel> = {
  remote: { title: "Remote", icon: "globe" },
  command: { title: "Command", icon: "terminal" },
  swagger: { title: "Swagger", icon: "document" },
  uipath: { title: "UiPath", icon: "flow" },
  coded: { title: "Coded", icon: "code" },
  platform: { title: "Platform", icon: "layers" },
  "process-assistant": { title: "Process assistant", icon: "grid" },
  selfhosted: { title: "Self-hosted", icon: "laptop" },
};

export function typeNameOf(server: Server): ServerTypeName {
  return typeOf(server).name as ServerTypeName;
}

export const isolationTitles: Record<Isolation, string> = {
  user: "One for each user",
  shared: "One for everybody",
  session: "One for each MCP session",
};

export function TypeTag({ server }: { server: Server }): VNode {
  const { icon, title } = typeLabels[typeNameOf(server)];
  return <Tag icon={icon}>{title}</Tag>;
}

export function ServerStatus({ server }: { server: Server }): VNode {
  return useIsAsked(server) ? <Status tone="warn">Asking…</Status> : <HealthStatus of={server} />;
}

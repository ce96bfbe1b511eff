import type { ServerTypeName } from "../../../api/server-types/index.ts";
import type { Caller } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import type { StoredServer } from "../../registry/servers.ts";
import type { Reach, Upstream } from "./server-type.ts";

const upstreams: Record<ServerTypeName, () => Promise<{ default: object }>> = {
  uipath: () => import("./uipath.ts"),
  command: () => import("./command.ts"),
  coded: () => import("./coded.ts"),
  "process-assistant": () => import("./process-assistant.ts"),
  platform: () => import("./platform.ts"),

  selfhosted: () => import("./selfhosted.ts"),
  remote: () => import("./remote.ts"),

  swagger: () => import("./swagger.ts"),
};

export async function upstreamOf(type: ServerTypeName): Promise<Upstream> {
  // A type is only ever handed the fields of its own schema and the settings that it stored.
  return (await upstreams[type]()).default as Upstream;
}

export async function reachOf(hub: Hub, server: StoredServer, caller: Caller): Promise<Reach> {
  return (await upstreamOf(server.type)).reach({ hub, server, caller });
}

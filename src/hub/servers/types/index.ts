import type { ServerTypeName } from "../../../api/server-types/index.ts";
import type { Caller } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import type { StoredServer } from "../../registry/servers.ts";
import type { ServerAdapter, UpstreamSpec } from "./server-type.ts";

const adapters: Record<ServerTypeName, () => Promise<{ default: object }>> = {
  uipath: () => import("./uipath.ts"),
  command: () => import("./command.ts"),
  coded: () => import("./coded.ts"),
  "process-assistant": () => import("./process-assistant.ts"),
  platform: () => import("./platform.ts"),
  selfhosted: () => import("./selfhosted.ts"),
  remote: () => import("./remote.ts"),
  swagger: () => import("./swagger.ts"),
};

export async function adapterFor(type: ServerTypeName): Promise<ServerAdapter> {
  // A type is only ever handed the fields of its own schema and the settings that it stored.
  return (await adapters[type]()).default as ServerAdapter;
}

export async function upstreamSpecOf(hub: Hub, server: StoredServer, caller: Caller): Promise<UpstreamSpec> {
  return (await adapterFor(server.type)).upstreamSpec({ hub, server, caller });
}

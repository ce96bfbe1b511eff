import type { Server } from "../../../api/server.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import type { Payload, ServerType } from "../../../api/server-types/server-type.ts";
import type { Caller } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import { findServer, type StoredServer } from "../../registry/servers.ts";
import { saveServer } from "../../servers/save.ts";
import type { RouteCall } from "./handler.ts";
import { refuseStale } from "./handler.ts";
import { toServer } from "./servers.ts";

export const serverCreation = forEachType((type) => (call: RouteCall<ServerType["create"]>) => save(call, type));

export const serverUpdates = forEachType((type) => async (call: RouteCall<ServerType["update"]>) => {
  const stored = await findServer(call.store, call.folder().id, call.params.slug);
  refuseStale(call.request, stored);
  return save(call, type, stored);
});

async function save(
  { hub, caller, folder, body }: RouteCall<ServerType["create"]>,
  type: ServerType,
  stored?: StoredServer,
): Promise<Server> {
  const write = { caller, folderKey: folder().id, type, payload: body as Payload, stored };
  return toSavedServer(hub, caller, await saveServer(hub, write));
}

export async function toSavedServer(
  hub: Hub,
  caller: Caller,
  { server, warnings }: { server: StoredServer; warnings?: string[] },
): Promise<Server> {
  return { ...(await toServer(hub, caller, server)), warnings: warnings?.length ? warnings : undefined };
}

function forEachType<Handler>(handlerFor: (type: ServerType) => Handler): Record<string, Handler> {
  return Object.fromEntries(Object.values(serverTypes).map((type) => [type.name, handlerFor(type)]));
}

import type { ConnectionTargetKind, serverUserConnectionRoutes } from "../../../api/routes/connections.ts";
import { type ConnectionTarget, findTarget } from "../../connections/targets.ts";
import { clearUserConnection, listUserConnections, setUserConnection } from "../../connections/user-connections.ts";
import type { Handlers, RouteCall } from "./handler.ts";

type Routes = typeof serverUserConnectionRoutes;

export const serverUserConnections = handlersFor("servers");
export const agentUserConnections = handlersFor("agents");

function handlersFor(kind: ConnectionTargetKind): Handlers<Routes> {
  const target = ({ store, folder, params }: Omit<RouteCall<Routes["list"]>, "body">): Promise<ConnectionTarget> =>
    findTarget(store, kind, folder().id, params.slug);
  return {
    list: async (call) => listUserConnections(call.store, call.caller, await target(call)),
    set: async (call) =>
      setUserConnection(call.store, call.caller, await target(call), call.params.userId, call.body.connectionId),
    delete: async (call) => clearUserConnection(call.store, call.caller, await target(call), call.params.userId),
  };
}

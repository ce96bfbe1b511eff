import { type Connection, type connectionRoutes, connectorKeys, type SignIn } from "../../../api/routes/connections.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import type { Caller } from "../../access/caller.ts";
import { createConnection } from "../../connections/create.ts";
import {
  deleteConnection,
  discardConnection,
  maySee,
  ping,
  signInAgain,
  visibleConnection,
} from "../../connections/manage.ts";
import type { StoredConnection } from "../../connections/records.ts";
import { listConnections } from "../../connections/records.ts";
import { finishSignIn, isSigningIn, type StartedSignIn } from "../../connections/sign-in.ts";
import { usesOfConnection } from "../../connections/uses.ts";
import { findFolder } from "../../folders/folders.ts";
import { applyQuery } from "../../store/odata.ts";
import type { Store } from "../../store/store.ts";
import type { Handlers } from "./handler.ts";

export const connections: Handlers<typeof connectionRoutes> = {
  async list({ store, caller, folders, query }) {
    const visible = (await listConnections(store, await folders())).filter((one) => maySee(caller, one));
    const shown = await Promise.all(visible.map((connection) => toConnection(store, caller, connection)));
    return applyQuery(shown, query).value;
  },

  get: async ({ store, caller, params }) =>
    toConnection(store, caller, await visibleConnection(store, caller, params.id)),

  ping: async ({ hub, caller, params }) => ping(hub, caller, await visibleConnection(hub.store, caller, params.id)),

  delete: async ({ hub, store, caller, params }) =>
    deleteConnection(hub, caller, (await visibleConnection(store, caller, params.id)).id),

  async discard({ store, caller, params }) {
    const kept = await discardConnection(store, caller, (await visibleConnection(store, caller, params.id)).id);
    return { kept: kept && (await toConnection(store, caller, kept)) };
  },

  create: async ({ hub, caller, folder, body }) =>
    toSignIn(hub.store, caller, await createConnection(hub, caller, folder().id, body)),

  signInAgain: async ({ hub, caller, params, body }) =>
    toSignIn(
      hub.store,
      caller,
      await signInAgain(hub, caller, await visibleConnection(hub.store, caller, params.id), body),
    ),

  async finishSignIn({ hub, caller, params, body }) {
    const { id } = await visibleConnection(hub.store, caller, params.id);
    const query = new URLSearchParams(body.query);
    if (!query.get("state")?.startsWith(id))
      throw new Failure("invalid_argument", "That redirect is not this connection's.");
    return toConnection(hub.store, caller, await finishSignIn(hub, query));
  },
};

async function toSignIn(store: Store, caller: Caller, started: StartedSignIn): Promise<SignIn> {
  return { connection: await toConnection(store, caller, started.connection), authUrl: started.authUrl };
}

async function toConnection(store: Store, caller: Caller, connection: StoredConnection): Promise<Connection> {
  const { id, name, state, folderKey, ownerId, connector, isPersonal, problem } = connection;
  const owner = await store.cached(`name of ${ownerId}`, () =>
    store.db.selectFrom("users").select("name").where("id", "=", ownerId).executeTakeFirst(),
  );
  return {
    id,
    name,
    state,
    owner: owner?.name,
    isDefault: false,
    apiBaseUri: caller.may("seeDetails", folderKey) ? connection.url : undefined,
    connector: { key: connector, name: connector === connectorKeys.a2a ? "A2A agent" : "MCP server" },
    folder: { key: folderKey, name: (await findFolder(store, "id", folderKey)).path },
    // UiPath's SDK insists on a number here.
    elementInstanceId: Number.parseInt(id.slice(-7), 16),
    createTime: connection.createdAt,
    updateTime: connection.updatedAt,
    isPersonal,
    usedBy: await usesOfConnection(store, caller, id),
    isSigningIn: isSigningIn(connection),
    clientId: connection.givenClient?.id,
    grant: connection.isMachine ? "client-credentials" : "authorization-code",
    scope: connection.guard.scope,
    neededScope: connection.neededScope,
    problem: connection.signIn && !isSigningIn(connection) ? "The sign-in was not finished in time." : problem,
  };
}

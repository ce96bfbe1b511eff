import type { Dependent, Removal, removalRoutes } from "../../../api/routes/removals.ts";
import { apiTokenOf, findToken, listTokens, tokensMadeWith } from "../../access/tokens.ts";
import { findUser } from "../../access/users.ts";
import { visibleConnection } from "../../connections/manage.ts";
import { usesOfConnection } from "../../connections/uses.ts";
import { usesOfAsset } from "../../folders/asset-uses.ts";
import { findAsset } from "../../folders/assets.ts";
import { filledWorkDirectories } from "../../folders/work-directories.ts";
import { findAgent } from "../../registry/agents.ts";
import { findServer } from "../../registry/servers.ts";
import type { Db, Store } from "../../store/store.ts";
import type { Hosting } from "../../tunnels/hosts.ts";
import type { Handlers } from "./handler.ts";

const nothing: Removal = { removes: [], breaks: [], blockedBy: [], signsOutCaller: false };

export const removals: Handlers<typeof removalRoutes> = {
  async token({ store: { db }, caller, params, query }) {
    const token = await findToken(db, caller, params.name, query.user);
    const made = await tokensMadeWith(db, token);
    const inUse = await apiTokenOf(db, caller);
    return {
      ...nothing,
      removes: made.map(({ name }) => ({ kind: "token", name, owner: token.user })),
      signsOutCaller: [token, ...made].some(({ id }) => id === inUse?.id),
    };
  },

  async user({ hub, store, caller, params }) {
    const { db } = store;
    const { id, name: owner } = await findUser(db, params.name);
    const connections = await db
      .selectFrom("connections")
      .innerJoin("folders", "folders.id", "folder_key")
      .select(["connections.name", "path as folder"])
      .where("owner_id", "=", id)
      .where("is_personal", "=", 1)
      .orderBy("connections.name")
      .execute();
    const jobs = await db
      .selectFrom("jobs")
      .select("name")
      .where("started_by", "=", id)
      .where("ended_at", "is", null)
      .execute();
    const tokens = await listTokens(store, caller, owner);
    return {
      ...nothing,
      removes: [
        ...tokens.map(({ name }): Dependent => ({ kind: "token", name, owner })),
        ...connections.map((row): Dependent => ({ kind: "connection", ...row, owner })),
        ...jobs.map(({ name }): Dependent => ({ kind: "job", name, owner })),
        ...(await filledWorkDirectories(hub, id)).map((directory) => ({ ...directory, owner })),
      ],
      breaks: (await serversHostedBy(store, id)).map((server) => ({ ...server, owner })),
      signsOutCaller: id === caller.userId,
    };
  },

  async folder({ store: { db }, folder }) {
    const { id } = folder();
    const roles = await db
      .selectFrom("grants")
      .innerJoin("users", "users.id", "user_id")
      .select(["role as name", "users.name as owner"])
      .where("folder_key", "=", id)
      .orderBy("users.name_key")
      .execute();
    const jobs = await db.selectFrom("jobs").select("name").distinct().where("folder_key", "=", id).execute();
    return {
      ...nothing,
      removes: [
        ...roles.map((row): Dependent => ({ kind: "role", ...row })),
        ...jobs.map((row): Dependent => ({ kind: "job", ...row })),
      ],
    };
  },

  async asset({ store, params }) {
    const { folder_key, name } = await findAsset(store.db, params.id);
    return { ...nothing, breaks: await usesOfAsset(store, folder_key, name) };
  },

  async connection({ store, caller, params }) {
    const uses = await usesOfConnection(store, caller, (await visibleConnection(store, caller, params.id)).id);
    const { breaks = [], blockedBy = [] } = Object.groupBy(uses, ({ kind }) =>
      kind === "user-connection" ? "breaks" : "blockedBy",
    );
    return { ...nothing, breaks, blockedBy };
  },

  async server({ hub, store, folder, params }) {
    const server = await findServer(store, folder().id, params.slug);
    const { removes } = await removalOf(store.db, server);
    return { ...nothing, removes: [...removes, ...(await filledWorkDirectories(hub, server.id))] };
  },

  agent: async ({ store, folder, params }) => removalOf(store.db, await findAgent(store, folder().id, params.slug)),
};

/** Of a server or an agent. */
async function removalOf(db: Db, { id, slug }: { id: string; slug: string }): Promise<Removal> {
  const users = await db
    .selectFrom("user_connections")
    .innerJoin("users", "users.id", "user_id")
    .select("users.name")
    .where("target_id", "=", id)
    .orderBy("users.name_key")
    .execute();
  return { ...nothing, removes: users.map(({ name }) => ({ kind: "user-connection", name: slug, owner: name })) };
}

/** Nobody else can host these. */
async function serversHostedBy(store: Store, userId: string): Promise<Dependent[]> {
  const rows = await store.db
    .selectFrom("servers")
    .innerJoin("folders", "folders.id", "folder_key")
    .select(["servers.id", "sealed", "slug", "path"])
    .where("type", "=", "selfhosted")
    .orderBy("slug_key")
    .execute();
  const hostings = await Promise.all(rows.map((row) => store.unseal<Hosting>("servers", row)));
  return rows
    .filter((_, index) => hostings[index]?.owner?.id === userId)
    .map(({ slug, path }) => ({ kind: "server", name: slug, folder: path }));
}

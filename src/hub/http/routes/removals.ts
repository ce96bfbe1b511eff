import type { Group } from "../../../api/routes/groups.ts";
import type { Dependent, Removal, removalRoutes } from "../../../api/routes/removals.ts";
import { findGroup, listGroups } from "../../access/groups.ts";
import { apiTokenOf, findToken, listTokens, tokensFor, tokensMadeWith } from "../../access/tokens.ts";
import { findUser, listUsers } from "../../access/users.ts";
import { visibleConnection } from "../../connections/manage.ts";
import { usesOfConnection } from "../../connections/uses.ts";
import { usesOfAsset } from "../../folders/asset-uses.ts";
import { findAsset } from "../../folders/assets.ts";
import { filledWorkDirectories } from "../../folders/work-directories.ts";
import { findAgent } from "../../registry/agents.ts";
import { findProcess, usesOfProcess } from "../../registry/processes.ts";
import { rulesNaming } from "../../registry/rules.ts";
import { findServer } from "../../registry/servers.ts";
import { findToolset } from "../../registry/toolsets.ts";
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
        ...(await rulesOf(db, "user", owner)),
        ...(await filledWorkDirectories(hub, id)).map((directory) => ({ ...directory, owner })),
      ],
      breaks: (await serversHostedBy(store, id)).map((server) => ({ ...server, owner })),
      signsOutCaller: id === caller.userId,
    };
  },

  async group({ store, params }) {
    const { id, name } = await findGroup(store.db, params.name);
    const groups = (await listGroups(store)).filter((group) => group.id === id);
    const roles = groups.flatMap(({ name: owner, isAdmin, roles }): Dependent[] => [
      ...(isAdmin ? [{ kind: "role" as const, name: "admin", owner }] : []),
      ...roles.map(({ role, folderPath }) => ({ kind: "role" as const, name: role, folder: folderPath, owner })),
    ]);
    return { ...nothing, removes: [...roles, ...membershipsIn(groups), ...(await rulesOf(store.db, "group", name))] };
  },

  async sso({ store, caller }) {
    const people = (await listUsers(store)).filter(({ sso }) => sso?.confirmedUntil);
    const names = new Set(people.map(({ name }) => name));
    const tokens = (await listTokens(store, caller, undefined)).filter(({ user }) => names.has(user));
    return {
      ...nothing,
      removes: [
        ...tokens.map(({ name, user }): Dependent => ({ kind: "token", name, owner: user })),
        ...membershipsIn(await listGroups(store), "provider"),
      ],
      breaks: people.map(({ name }) => ({ kind: "sign-in", name })),
      signsOutCaller: names.has(caller.userName),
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
    const groupRoles = await db
      .selectFrom("group_grants")
      .innerJoin("user_groups", "user_groups.id", "group_id")
      .select(["role as name", "user_groups.name as owner"])
      .where("folder_key", "=", id)
      .orderBy("name_key")
      .execute();
    const jobs = await db.selectFrom("jobs").select("name").distinct().where("folder_key", "=", id).execute();
    return {
      ...nothing,
      removes: [
        ...[...roles, ...groupRoles].map((row): Dependent => ({ kind: "role", ...row })),
        ...jobs.map((row): Dependent => ({ kind: "job", ...row })),
      ],
    };
  },

  async asset({ store, params }) {
    const { folder_key, name } = await findAsset(store.db, params.id);
    return { ...nothing, breaks: await usesOfAsset(store, folder_key, name) };
  },

  async process({ hub, store, params }) {
    const process = await findProcess(store.db, params.key);
    const blockedBy = await usesOfProcess(store, store.db, process);
    return { ...nothing, blockedBy, removes: await filledWorkDirectories(hub, process.id) };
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
    const removes = [
      ...(await userConnectionsTo(store.db, server)),
      ...(await scopedTokens(store.db, server)),
      ...(await filledWorkDirectories(hub, server.id)),
    ];
    return { ...nothing, removes };
  },

  async toolset({ store, folder, params }) {
    const toolset = await findToolset(store, folder().id, params.slug);
    return { ...nothing, removes: await scopedTokens(store.db, toolset) };
  },

  async agent({ store, folder, params }) {
    const agent = await findAgent(store, folder().id, params.slug);
    return { ...nothing, removes: await userConnectionsTo(store.db, agent) };
  },
};

function membershipsIn(groups: Group[], source?: "provider"): Dependent[] {
  return groups.flatMap(({ name, members }) => {
    const owners = new Set(members.filter((one) => !source || one.source === source).map((one) => one.name));
    return [...owners].map((owner): Dependent => ({ kind: "membership", name, owner }));
  });
}

async function rulesOf(db: Db, kind: "user" | "group", owner: string): Promise<Dependent[]> {
  return (await rulesNaming(db, `${kind}:${owner}`)).flatMap(({ slug, naming }) =>
    naming.map(
      (rule): Dependent => ({ kind: rule[kind] === owner ? "rule" : "exception", name: `${slug}/${rule.id}`, owner }),
    ),
  );
}

async function scopedTokens(db: Db, address: { folderKey: string; slug: string }): Promise<Dependent[]> {
  return (await tokensFor(db, address)).map((token) => ({ kind: "token", ...token }));
}

async function userConnectionsTo(db: Db, { id, slug }: { id: string; slug: string }): Promise<Dependent[]> {
  const users = await db
    .selectFrom("user_connections")
    .innerJoin("users", "users.id", "user_id")
    .select("users.name")
    .where("target_id", "=", id)
    .orderBy("users.name_key")
    .execute();
  return users.map(({ name }) => ({ kind: "user-connection", name: slug, owner: name }));
}

/** The selfhosted servers that this user owns, which nobody else can host. */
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

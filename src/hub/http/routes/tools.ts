import type { toolRoutes } from "../../../api/routes/tools.ts";
import type { Caller } from "../../access/caller.ts";
import { isCallable } from "../../gateway/rules/callable.ts";
import { addTool, changeTool, findTool, removeTool } from "../../registry/picked-tools.ts";
import { markReadOnly } from "../../registry/read-only.ts";
import { findServer, type StoredServer } from "../../registry/servers.ts";
import { switchTools } from "../../registry/tool-filter.ts";
import { type StoredTool, storedTools, toTool } from "../../registry/tools.ts";
import type { Store } from "../../store/store.ts";
import type { Handlers } from "./handler.ts";

export const tools: Handlers<typeof toolRoutes> = {
  async list({ caller, hub, store, folder, params }) {
    await hub.storeObservations();
    const server = await findServer(store, folder().id, params.slug);
    return (await visibleTools(store, caller, server)).map((tool) => toTool(server, tool));
  },

  async get({ store, caller, folder, params }) {
    const server = await findServer(store, folder().id, params.slug);
    return toTool(server, findTool(await visibleTools(store, caller, server), params.id));
  },

  async create({ store, caller, folder, params, body }) {
    const server = await findServer(store, folder().id, params.slug);
    return toTool(server, await addTool(store, caller, server, body));
  },

  async update({ store, caller, folder, params, body }) {
    const server = await findServer(store, folder().id, params.slug);
    return toTool(server, await changeTool(store, caller, server, params.id, body));
  },

  switch: async ({ store, caller, folder, params, body }) =>
    switchTools(store, caller, await findServer(store, folder().id, params.slug), body),

  markReadOnly: async ({ store, caller, folder, params, body }) =>
    markReadOnly(store, caller, await findServer(store, folder().id, params.slug), body),

  delete: async ({ store, caller, folder, params }) =>
    removeTool(store, caller, await findServer(store, folder().id, params.slug), params.id),
};

/** An editor sees every tool, in order to manage it. Others see those that they may call. */
async function visibleTools(store: Store, caller: Caller, server: StoredServer): Promise<StoredTool[]> {
  const all = await storedTools(store, server);
  return caller.may("edit", server.folderKey)
    ? all
    : all.filter(({ definition }) => isCallable(caller, server, definition));
}

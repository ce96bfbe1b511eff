import type { toolRoutes } from "../../../api/routes/tools.ts";
import { HealthMonitor } from "../../gateway/health/monitor.ts";
import { addTool, changeTool, findTool, removeTool } from "../../registry/picked-tools.ts";
import { findServer } from "../../registry/servers.ts";
import { switchTools } from "../../registry/tool-filter.ts";
import { storedTools, toTool } from "../../registry/tools.ts";
import type { Handlers } from "./handler.ts";

export const tools: Handlers<typeof toolRoutes> = {
  async list({ hub, store, folder, params }) {
    await hub.service(HealthMonitor).flush();
    const server = await findServer(store, folder().id, params.slug);
    return (await storedTools(store, server)).map((tool) => toTool(server, tool));
  },

  async get({ store, folder, params }) {
    const server = await findServer(store, folder().id, params.slug);
    return toTool(server, findTool(await storedTools(store, server), params.id));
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

  delete: async ({ store, caller, folder, params }) =>
    removeTool(store, caller, await findServer(store, folder().id, params.slug), params.id),
};

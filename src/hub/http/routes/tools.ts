import type { toolRoutes } from "../../../api/routes/tools.ts";
import { addTool, changeTool, findTool, removeTool } from "../../registry/picked-tools.ts";
import { findServer } from "../../registry/servers.ts";
import { storedTools, toTool } from "../../registry/tools.ts";
import type { Handlers } from "./handler.ts";

export const tools: Handlers<typeof toolRoutes> = {
  async list({ hub, folder, params }) {
    const server = await findServer(hub, folder().id, params.slug);
    return (await storedTools(hub, server)).map((tool) => toTool(server.id, tool));
  },

  async get({ hub, folder, params }) {
    const server = await findServer(hub, folder().id, params.slug);
    return toTool(server.id, findTool(await storedTools(hub, server), params.id));
  },

  async create({ hub, caller, folder, params, body }) {
    const server = await findServer(hub, folder().id, params.slug);
    return toTool(server.id, await addTool(hub, caller, server, body));
  },

  async update({ hub, caller, folder, params, body }) {
    const server = await findServer(hub, folder().id, params.slug);
    return toTool(server.id, await changeTool(hub, caller, server, params.id, body));
  },

  delete: async ({ hub, folder, params }) =>
    removeTool(hub, await findServer(hub, folder().id, params.slug), params.id),
};

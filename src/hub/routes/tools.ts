import type { toolRoutes } from "../../api/routes/tools.ts";
import { findServer } from "../registry/servers.ts";
import { storedTools, toTool } from "../registry/tools.ts";
import type { Handlers } from "./handler.ts";

export const tools: Pick<Handlers<typeof toolRoutes>, "list"> = {
  async list({ hub, folder, params }) {
    const server = await findServer(hub, folder().id, params.slug);
    return (await storedTools(hub, server)).map((tool) => toTool(server.id, tool));
  },
};

import type { platformRoutes } from "../../../api/routes/platform.ts";
import { platformServices, serviceOperations } from "../../servers/types/platform-services.ts";
import type { Handlers } from "./handler.ts";

export const platform: Handlers<typeof platformRoutes> = {
  services: async () => platformServices.map(({ serviceName, displayName }) => ({ serviceName, displayName })),

  tools: async ({ params }) =>
    serviceOperations(params.service).map(({ definition: { name, description = "", inputSchema } }) => ({
      name,
      description,
      inputSchema: JSON.stringify(inputSchema),
    })),
};

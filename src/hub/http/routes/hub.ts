import type { hubRoutes } from "../../../api/routes/hub.ts";
import { version } from "../../../self.ts";
import { organization, tenant } from "../../hub.ts";
import { backUp } from "../../store/backup.ts";
import { rotateKey } from "../../store/rotation.ts";
import { changeSettings, configuration, settings } from "../../store/settings.ts";
import type { Handlers } from "./handler.ts";

export const hubHandlers: Handlers<typeof hubRoutes> = {
  me: async ({ hub, caller }) => ({
    userId: caller.userId,
    name: caller.userName,
    isAdmin: caller.isAdmin,
    organization,
    tenant,
    organizationId: hub.identity.organizationId,
    tenantId: hub.identity.tenantId,
    publicUrl: (await configuration(hub)).root,
    isServing: hub.isServing,
    expiresAt: caller.expiresAt === undefined ? undefined : new Date(caller.expiresAt).toISOString(),
    version,
  }),

  settings: ({ hub }) => settings(hub),

  async changeSettings({ hub, body }) {
    await changeSettings(hub, body);
    return settings(hub);
  },

  backup: ({ hub, caller, body }) => backUp(hub, caller, body),

  rotateKey: ({ hub }) => rotateKey(hub.store),
};

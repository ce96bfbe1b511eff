import { hubOrganization, hubTenant } from "../../../api/route.ts";
import type { hubRoutes } from "../../../api/routes/hub.ts";
import { version } from "../../../self.ts";
import { backUp } from "../../store/backup.ts";
import { rotateKey } from "../../store/rotation.ts";
import { changeSettings, configuration, settings } from "../../store/settings.ts";
import type { Handlers } from "./handler.ts";

export const hubHandlers: Handlers<typeof hubRoutes> = {
  me: async ({ hub, caller }) => ({
    userId: caller.userId,
    name: caller.userName,
    isAdmin: caller.may("administer"),
    organization: hubOrganization,
    tenant: hubTenant,
    organizationId: hub.store.identity.organizationId,
    tenantId: hub.store.identity.tenantId,
    publicUrl: (await configuration(hub.store)).root,
    isServing: hub.isServing,
    expiresAt: caller.expiresAt === undefined ? undefined : new Date(caller.expiresAt).toISOString(),
    version,
  }),

  settings: ({ store }) => settings(store),

  async changeSettings({ store, caller, body }) {
    await changeSettings(store, caller, body);
    return settings(store);
  },

  backup: ({ hub, caller, body }) => backUp(hub, caller, caller.shell?.cwd, body),

  rotateKey: ({ store, caller }) => rotateKey(store, caller),
};

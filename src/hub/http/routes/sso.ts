import type { ssoRoutes } from "../../../api/routes/sso.ts";
import { clearProvider, setProvider, ssoStatus } from "../../sso/provider.ts";
import type { Handlers } from "./handler.ts";

export const sso: Handlers<typeof ssoRoutes> = {
  get: ({ store }) => ssoStatus(store),
  async set({ hub, caller, body }) {
    const warnings = await setProvider(hub, caller, body);
    return { ...(await ssoStatus(hub.store)), warnings };
  },
  async clear({ store, caller }) {
    await clearProvider(store, caller);
    return ssoStatus(store);
  },
};

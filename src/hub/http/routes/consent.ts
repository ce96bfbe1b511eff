import type { consentRoutes } from "../../../api/routes/consent.ts";
import { answerConsent, readConsent } from "../../oauth-server/consent.ts";
import type { Handlers } from "./handler.ts";

export const consent: Handlers<typeof consentRoutes> = {
  read: ({ hub, caller, query }) => readConsent(hub, caller, query.request),
  answer: async ({ hub, caller, body }) => ({ location: await answerConsent(hub, caller, body.request, body.allow) }),
};

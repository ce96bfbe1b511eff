import type { consoleRoutes } from "../../../api/routes/console.ts";
import { createLink } from "../../access/console-sessions.ts";
import type { Handlers } from "./handler.ts";

export const consoleHandlers: Handlers<typeof consoleRoutes> = {
  createLink: ({ store, caller }) => createLink(store, caller),
};

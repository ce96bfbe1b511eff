import type { auditRoutes } from "../../../api/routes/audit.ts";
import { listAudit } from "../../access/audit-log.ts";
import type { Handlers } from "./handler.ts";

export const audit: Handlers<typeof auditRoutes> = {
  list: ({ store, query, namedFolder }) => listAudit(store, { ...query, folderKey: namedFolder?.id }),
};

import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Serve and administer a hub" },
  subCommands: {
    serve: () => import("./serve.ts"),
    service: () => import("./service/index.ts"),
    console: () => import("./console.ts"),
    status: () => import("./status.ts"),
    relay: () => import("./relay.ts"),
    calls: () => import("./calls/index.ts"),
    approvals: () => import("./approvals/index.ts"),
    audit: () => import("./audit/index.ts"),
    children: () => import("./children/index.ts"),
    token: () => import("./token/index.ts"),
    user: () => import("./user/index.ts"),
    group: () => import("./group/index.ts"),
    sso: () => import("./sso/index.ts"),
    config: () => import("./config/index.ts"),
    backup: () => import("./backup.ts"),
    copy: () => import("./copy.ts"),
    key: () => import("./key/index.ts"),
  },
});

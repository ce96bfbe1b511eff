import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Register, inspect and call MCP servers" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    add: () => import("./add.ts"),
    upgrade: () => import("./upgrade.ts"),
    pack: () => import("./pack.ts"),
    create: () => import("./create.ts"),
    update: () => import("./update.ts"),
    template: () => import("./template.ts"),
    delete: () => import("./delete.ts"),
    "refresh-tools": () => import("./refresh-tools.ts"),
    call: () => import("./call.ts"),
    connect: () => import("./connect.ts"),
    host: () => import("./host.ts"),
    diff: () => import("./diff.ts"),
    logs: () => import("./logs.ts"),
    restart: () => import("./restart.ts"),
    import: () => import("./import.ts"),
    install: () => import("./install.ts"),
    uninstall: () => import("./uninstall.ts"),
  },
});

import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Register A2A agents, and serve each at an authenticated URL" },
  subCommands: {
    list: () => import("./list.ts"),
    get: () => import("./get.ts"),
    create: () => import("./create.ts"),
    update: () => import("./update.ts"),
    delete: () => import("./delete.ts"),
    "refresh-card": () => import("./refresh-card.ts"),
  },
});

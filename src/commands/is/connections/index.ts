import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Sign in to servers and agents that need OAuth" },
  subCommands: {
    list: () => import("./list.ts"),
    create: () => import("./create.ts"),
    "sign-in": () => import("./sign-in.ts"),
    ping: () => import("./ping.ts"),
    delete: () => import("./delete.ts"),
  },
});

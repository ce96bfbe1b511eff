import { defineGroup } from "../../../cli/command.ts";

export default defineGroup({
  meta: { description: "Let people sign in through an OpenID Connect provider" },
  subCommands: {
    set: () => import("./set.ts"),
    get: () => import("./get.ts"),
    clear: () => import("./clear.ts"),
  },
});

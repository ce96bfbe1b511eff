import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Offer this command line to agents as an MCP server" },
  subCommands: {
    serve: () => import("./serve.ts"),
    install: () => import("./install.ts"),
    uninstall: () => import("./uninstall.ts"),
  },
});

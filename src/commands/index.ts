import { defineGroup } from "../cli/command.ts";

export default defineGroup({
  description: "Register MCP servers, run them, and serve each at an authenticated URL",
  subCommands: {
    mcp: () => import("./mcp/index.ts"),
  },
});

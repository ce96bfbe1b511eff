import { defineGroup } from "../cli/command.ts";
import { version } from "../self.ts";

export default defineGroup({
  meta: { name: "uip", version, description: "Register MCP servers, run them, and serve each at an authenticated URL" },
  subCommands: {
    agenthub: () => import("./agenthub/index.ts"),
    hub: () => import("./hub/index.ts"),
    or: () => import("./or/index.ts"),
    is: () => import("./is/index.ts"),
    login: () => import("./login/index.ts"),
    logout: () => import("./logout.ts"),
    user: () => import("./user.ts"),
    mcp: () => import("./mcp/index.ts"),
    skills: () => import("./skills/index.ts"),
    config: () => import("./config/index.ts"),
    completion: () => import("./completion.ts"),
    help: () => import("./help.ts"),
    __job: () => import("./__job.ts"),
    __complete: () => import("./__complete.ts"),
  },
});

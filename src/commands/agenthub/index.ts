import { defineGroup } from "../../cli/command.ts";

export default defineGroup({
  meta: { description: "Manage MCP servers, their tools, and remote A2A agents" },
  subCommands: {
    mcp: () => import("./mcp/index.ts"),
    "mcp-tools": () => import("./mcp-tools/index.ts"),
    "mcp-rules": () => import("./mcp-rules/index.ts"),
    "mcp-resources": () => import("./mcp-resources/index.ts"),
    "mcp-prompts": () => import("./mcp-prompts/index.ts"),
    toolset: () => import("./toolset/index.ts"),
    "mcp-guardrails": () => import("./mcp-guardrails/index.ts"),
    "guardrail-models": () => import("./guardrail-models/index.ts"),
    "mcp-user-connections": () => import("./mcp-user-connections/index.ts"),
    "remote-a2a-agent": () => import("./remote-a2a-agent/index.ts"),
    "remote-a2a-agent-user-connections": () => import("./remote-a2a-agent-user-connections/index.ts"),
    "platform-services": () => import("./platform-services/index.ts"),
    "platform-tools": () => import("./platform-tools/index.ts"),
    export: () => import("./export.ts"),
    apply: () => import("./apply.ts"),
  },
});

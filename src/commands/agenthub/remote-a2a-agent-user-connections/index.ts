import { userConnectionCommands } from "../mcp-user-connections/commands.ts";

export default userConnectionCommands("agents", "AgentHubRemoteA2aAgentUserConnections");

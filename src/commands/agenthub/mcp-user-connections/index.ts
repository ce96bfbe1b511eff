import { userConnectionCommands } from "./commands.ts";

export default userConnectionCommands("servers", "AgentHubMcpUserConnections");

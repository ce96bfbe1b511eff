import { userConnectionCommands } from "../../parts/user-connections.ts";

export default userConnectionCommands("servers", "AgentHubMcpUserConnections");

import { userConnectionCommands } from "../../parts/user-connections.ts";

export default userConnectionCommands("agents", "AgentHubRemoteA2aAgentUserConnections");

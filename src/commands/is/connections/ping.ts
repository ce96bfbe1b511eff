import { connectionRoutes } from "../../../api/routes/connections.ts";
import { defineCommand } from "../../../cli/command.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { connectionArgs, findConnection } from "./connection.ts";

export default defineCommand({
  meta: {
    description: "Check that a connection still works",
    details: "A hub checks by renewing the token. Any status but Enabled is a failure.",
  },
  effect: "reads",
  code: "ConnectionPing",
  args: { ...connectionArgs, "force-refresh": { type: "boolean", hidden: true, description: "A hub always renews" } },
  examples: ["uip is connections ping linear --folder-path Shared"],
  async run(invocation) {
    const { client, connection } = await findConnection(invocation);
    const { id, name } = connection;
    const { status, message } = await client.send(connectionRoutes.ping, { params: { id } });
    const data = { ConnectionId: id, Status: status, Message: message };
    if (status === "Enabled") return { data };
    const nextCommand = client.target === "hub" ? `uip is connections sign-in ${id}` : undefined;
    throw new Failure("execution_failed", `The connection '${name}' is ${status}. ${message ?? ""}`.trim(), {
      reason: "SignInRequired",
      instructions: nextCommand ? `Run: ${nextCommand}` : "Sign in again in Integration Service.",
      nextCommand,
      data,
    });
  },
});

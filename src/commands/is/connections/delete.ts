import { connectionRoutes } from "../../../api/routes/connections.ts";
import { removalRoutes } from "../../../api/routes/removals.ts";
import { defineCommand } from "../../../cli/command.ts";
import { yesFlag } from "../../../cli/confirm.ts";
import { confirmRemoval, sideEffectsOf } from "../../scope/removal.ts";
import { connectionArgs, findConnection } from "./connection.ts";

export default defineCommand({
  meta: {
    description: "Delete a connection and its tokens",
    details: "One that is the default of a server or agent cannot be deleted.",
  },
  effect: "writes",
  code: "ConnectionDeleted",
  args: { ...connectionArgs, ...yesFlag },
  examples: ["uip is connections delete linear --yes --folder-path Shared"],
  async run(invocation) {
    const { client, connection } = await findConnection(invocation);
    const sideEffects = await sideEffectsOf(client, removalRoutes.connection, { params: { id: connection.id } });
    confirmRemoval(invocation, `deletes the connection '${invocation.args.connection}'`, sideEffects);
    await client.send(connectionRoutes.delete, { params: { id: connection.id } });
    return { data: { ConnectionId: connection.id, Name: connection.name, Deleted: true } };
  },
});

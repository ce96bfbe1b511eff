import type { Flags } from "../../../api/flags.ts";
import { type Connection, connectionRoutes } from "../../../api/routes/connections.ts";
import { isGuid } from "../../../api/schema.ts";
import type { Invocation } from "../../../cli/command.ts";
import type { Client } from "../../../client/client.ts";
import { readAllOData } from "../../../client/paging.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import { connect } from "../../scope/connect.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

export const connectionArgs = {
  connection: { type: "positional", required: true, description: "The connection's id, or its name in the folder" },
  ...folderFlags,
} as const satisfies Flags;

/** With no folder, lists those of every folder. */
export function listConnections(client: Client, folderKey: string | undefined): Promise<Connection[]> {
  return readAllOData(client, async (query) => {
    const reply: Connection[] | { value: Connection[] } = await client.send(connectionRoutes.list, {
      folderKey,
      query,
    });
    return Array.isArray(reply) ? { value: reply } : reply;
  });
}

/** The connection that the command's argument names. An id needs no folder. */
export async function findConnection(
  invocation: Invocation<{ connection: string; "folder-key"?: string; "folder-path"?: string }>,
): Promise<{ client: Client; connection: Connection }> {
  const { connection: idOrName } = invocation.args;
  if (isGuid(idOrName)) {
    const client = await connect(invocation);
    return { client, connection: await client.send(connectionRoutes.get, { params: { id: idOrName } }) };
  }
  const { client, folderKey } = await connectToFolder(invocation);
  return { client, connection: findConnectionByName(idOrName, await listConnections(client, folderKey)) };
}

export function findConnectionByName(wanted: string, connections: Connection[]): Connection {
  const [found, ...others] = connections.filter(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (!found) {
    const names = connections.map(({ name }) => name);
    throw new Failure("not_found", `There is no connection '${wanted}'.${didYouMean(wanted, names)}`, {
      instructions: "See 'uip is connections list --all-folders'.",
    });
  }
  if (others.length === 0) return found;
  const candidates = [found, ...others].map(({ id, owner, state }) => ({ id, owner, state }));
  throw new Failure("invalid_argument", `${candidates.length} connections are called '${wanted}'.`, {
    instructions: `Pass the id of one: ${candidates.map(({ id }) => id).join(", ")}.`,
    data: { candidates },
  });
}

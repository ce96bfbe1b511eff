import type { HostedProgram } from "../../children/program.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { childOver } from "../../net/tunnel/child.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { recordCheck } from "../registry/health.ts";
import { currentServer, type StoredServer, serverById } from "../registry/servers.ts";
import type { Store } from "../store/store.ts";
import { now } from "../store/tables.ts";
import { type TunnelTerms, tunnelsOf } from "./tunnels.ts";

/** What is stored for a selfhosted server. Both are missing until it is first hosted. */
export interface Hosting {
  owner?: { id: string; name: string };
  /** A new id for each connection, since the host may have come back with another command. */
  connection?: string;
}

type Hosted = Pick<StoredServer, "id" | "slug">;

const tunnelName = ({ id }: Hosted): string => `server ${id}`;

export async function hostTerms(store: Store, caller: Caller, server: StoredServer): Promise<TunnelTerms> {
  const { id, slug, folderKey, type } = server;
  if (type !== "selfhosted") {
    throw new Failure("conflict", `This folder already has a ${type} server '${slug}'.`, {
      instructions: "Host under another slug.",
    });
  }
  const connection = await registerHost(store, caller, server);
  await recordHosting(store, id, connection);
  const stored = (): Promise<StoredServer | undefined> => currentServer(store, id);
  return {
    name: tunnelName(server),
    status: { kind: "host", folderKey, slug, user: caller.userName, connectedAt: now() },
    caller,
    isAllowed: async (current) => current.may("host", folderKey) && !!(await stored()),
    isSuperseded: async () => (await stored())?.settings.connection !== connection,
    onLost: () => recordHosting(store, id, connection, notConnected(server)),
  };
}

/** Starts a child on the host's machine. */
export async function openHostedChild(hub: Hub, server: Hosted): Promise<HostedProgram> {
  const stream = await tunnelsOf(hub).open(tunnelName(server), null);
  if (!stream) throw notConnected(server);
  return childOver(stream);
}

/** Why each of these selfhosted servers that has no host now cannot be called, by its id. */
export async function missingHosts(hub: Hub, hosted: StoredServer[]): Promise<Map<string, Failure>> {
  const tunnels = await tunnelsOf(hub).list();
  return new Map(hosted.filter((one) => !tunnels.has(tunnelName(one))).map((one) => [one.id, notConnected(one)]));
}

/**
 * A host sees its server's calls, so only its first host may connect. Even an admin must delete the server to take the
 * slug.
 */
function registerHost(store: Store, caller: Caller, { id, slug }: Hosted): Promise<string> {
  return store.change(caller, { action: "server.host", target: slug }, async ({ db, seal, describe }) => {
    const row = await db
      .selectFrom("servers")
      .select(["id", "sealed", "folder_key"])
      .where("id", "=", id)
      .executeTakeFirst();
    if (!row) throw new Failure("not_found", `The server '${slug}' has been deleted.`);
    const { owner = { id: caller.userId, name: caller.userName } } = await store.unseal<Hosting>("servers", row);
    if (owner.id !== caller.userId) {
      throw new Failure("permission_denied", `'${slug}' belongs to ${owner.name}, who hosted it first.`, {
        instructions: `Host under another slug, or free this one with 'uip agenthub mcp delete ${slug}'.`,
      });
    }
    describe({ folderKey: row.folder_key });
    const connection = crypto.randomUUID();
    const sealed = await seal("servers", id, { owner, connection } satisfies Hosting);
    await db.updateTable("servers").set({ sealed, etag: crypto.randomUUID() }).where("id", "=", id).execute();
    return connection;
  });
}

/** Sets the server's health, unless another host has connected since. */
async function recordHosting(store: Store, id: string, connection: string, loss?: Failure): Promise<void> {
  const server = await serverById(store, id);
  if (server?.settings.connection !== connection) return;
  await recordCheck(
    store,
    server,
    loss && { state: "failing", summary: loss.message, message: loss.message, ...loss.details },
  );
}

function notConnected({ slug }: Hosted): Failure {
  return new Failure("upstream_failed", `No host of '${slug}' is connected.`, {
    instructions: `Run 'uip agenthub mcp host ${slug} -- <command…>' on the machine where it lives.`,
  });
}

import { networkInterfaces } from "node:os";
import { sql } from "kysely";
import type { Store } from "../store/store.ts";

/** Where others would look for a replica that listens on every address: at the one by which it reaches the database. */
export async function outwardAddress(store: Store): Promise<string> {
  const { rows } = await sql<{ address: string | null }>`select host(inet_client_addr()) as address`.execute(store.db);
  const own = Object.values(networkInterfaces()).flatMap(
    (addresses) => addresses?.filter(({ internal }) => !internal) ?? [],
  );
  // Through a pooler or NAT, or on its own machine, the database sees an address that is of no use.
  const chosen = own.find(({ address }) => address === rows[0]?.address) ?? own.find(({ family }) => family === "IPv4");
  return chosen?.address ?? "127.0.0.1";
}

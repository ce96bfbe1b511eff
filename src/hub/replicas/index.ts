import type { Hub } from "../hub.ts";
import type { Replica } from "./replica.ts";

let loaded: typeof import("./replica.ts") | undefined;

/** For a hub that `isReplica`. No other loads this code. */
export async function replicaOf(hub: Hub): Promise<Replica> {
  loaded ??= await import("./replica.ts");
  return hub.service(loaded.Replica);
}

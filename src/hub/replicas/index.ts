import type { Hub } from "../hub.ts";
import type { Replica } from "./replica.ts";

let loaded: typeof import("./replica.ts") | undefined;

/** Call it only if `hub.isReplica`, so that a single hub never loads the replica code. */
export async function replicaOf(hub: Hub): Promise<Replica> {
  loaded ??= await import("./replica.ts");
  return hub.service(loaded.Replica);
}

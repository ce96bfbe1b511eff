import { existsSync, readFileSync } from "node:fs";
import { Failure } from "../../system/failure.ts";
import { writeAtomically } from "../../system/files.ts";
import type { HubPaths } from "../paths.ts";

/** Notes that a replica has served from this home. The note holds no password. */
export function markAsReplica(paths: HubPaths, location: string): void {
  writeAtomically(paths.replica, `${location}\n`);
}

/** An embedded hub in a replica's home would be empty or out of date, and would pass for the real one. */
export function refuseReplicaHome(paths: HubPaths): void {
  if (!existsSync(paths.replica)) return;
  const location = readFileSync(paths.replica, "utf8").trim();
  throw new Failure(
    "configuration_error",
    `This hub's data is in ${location}, and no replica is serving from ${paths.directory}.`,
    {
      instructions: `Start one with 'uip hub serve --database-url <url>', or log in to another with 'uip login --authority <url> --token env.NAME'. To keep a separate, embedded hub here, delete ${paths.replica}.`,
    },
  );
}

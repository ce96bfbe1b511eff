import { startCluster } from "../../support/cluster.ts";
import { hasPostgres, Postgres } from "../../support/postgres.ts";
import { Session } from "../client.ts";
import { createEverything } from "../gateways.ts";
import { compare } from "../measure.ts";
import { callsPerSecond, takeTurns } from "./calls.ts";

export async function replicas() {
  if (!hasPostgres) {
    console.error("Skipping replicas: PostgreSQL is not installed.");
    return [];
  }
  await using postgres = await Postgres.start();
  await using cluster = await startCluster(await postgres.createDatabase(), 2);
  const { pathname } = new URL((await createEverything(cluster.admin)).mcpUrl);
  const [first, second] = [0, 1].map((index) => cluster.replica(index).url + pathname);
  const owner = await Session.open({ url: first, token: cluster.token });
  const rates = await takeTurns(9, callsPerSecond, { owner, other: owner.through(second) });
  const measure = "Through a replica that does not own the session";
  return [compare(measure, "calls/s", rates.other, ["the one that does", rates.owner], { atLeast: 0.5 })];
}

// Prepares a scratch folder and a network namespace, runs the rows there, and ends whatever they leave behind.
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installPeers } from "./peers.ts";
import { chosenRows } from "./rows/index.ts";

const timeLimitMs = 20 * 60_000;
// The user stays who they are, since PostgreSQL refuses to run as root.
const asSameUser = process.getuid?.() === 0 ? [] : ["--map-current-user", "--keep-caps"];
const loopbackOnly = ["unshare", ...asSameUser, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

const rows = chosenRows();
const scratch = mkdtempSync(join(tmpdir(), "uip-bench-"));
// Root runs PostgreSQL as another user, who must be able to pass through.
chmodSync(scratch, 0o711);
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));

const peers = process.env.BENCH_PEERS ?? join(scratch, "peers");
if (rows.some((row) => row.hasPeers)) await installPeers(peers);

// `ip` is in sbin, which not every user has on their PATH.
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin`, TMPDIR: scratch, BENCH_PEERS: peers };
const canIsolate = Bun.which("unshare") && Bun.spawnSync([...loopbackOnly, "true"], { env }).success;
const report = [process.execPath, join(import.meta.dir, "report.ts"), ...Bun.argv.slice(2)];
const run = Bun.spawn([...(canIsolate ? loopbackOnly : []), ...report], {
  env,
  stdio: ["ignore", "inherit", "inherit"],
  detached: true,
  timeout: timeLimitMs,
});
process.prependListener("exit", () => {
  try {
    process.kill(-run.pid, "SIGKILL");
  } catch {
    // Its group is already empty.
  }
});
process.exit(await run.exited);

import { readFileSync } from "node:fs";

/** False for a zombie too: a container's first process may never collect it. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function untilGone(pids: number[]) {
  for (let tries = 0; tries < 400 && pids.some(isRunning); tries++) await Bun.sleep(25);
  return pids.filter(isRunning);
}

import { Database } from "bun:sqlite";
import { existsSync, writeFileSync } from "node:fs";
import { Failure } from "./failure.ts";

const patienceMs = 90_000;

/**
 * Runs `action` while no other holder of the same path does, in any process. The lock is SQLite's, which is the
 * operating system's: it ends with its holder, however that dies, so nobody has to guess whether it is stale.
 */
export async function withLock<Result>(path: string, action: () => Result | Promise<Result>): Promise<Result> {
  // Only a missing file is opened here: closing any descriptor of it drops the POSIX locks of the whole process.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  using lock = new Database(path);
  const deadline = Date.now() + patienceMs;
  while (!acquire(lock)) {
    if (Date.now() > deadline) {
      throw new Failure("timeout", `Another uip process has held ${path} for ${patienceMs / 1000} seconds.`, {
        instructions: "Let that process finish, or end it, then try again.",
      });
    }
    await Bun.sleep(10 + Math.random() * 30);
  }
  return await action();
}

function acquire(lock: Database): boolean {
  try {
    lock.run("pragma journal_mode = memory; begin immediate");
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === "SQLITE_BUSY") return false;
    throw error;
  }
}

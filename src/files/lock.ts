import { Database } from "bun:sqlite";
import { existsSync, writeFileSync } from "node:fs";
import { Failure } from "../diagnostics/failure.ts";

const maxWaitMs = 90_000;

/**
 * Takes the lock at a path, or returns undefined if it is held. SQLite uses an operating system lock, which is released
 * when its holder dies, so it is never stale.
 */
export function tryLock(path: string): Disposable | undefined {
  // Only a missing file is opened here: closing any descriptor of it drops the POSIX locks of the whole process.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  const lock = new Database(path);
  try {
    lock.run("pragma journal_mode = memory; begin immediate");
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code === "SQLITE_BUSY") return undefined;
    throw error;
  }
}

/** Runs `action` while holding the lock at a path, waiting its turn. */
export async function withLock<Result>(path: string, action: () => Result | Promise<Result>): Promise<Result> {
  const deadline = Date.now() + maxWaitMs;
  while (Date.now() < deadline) {
    using lock = tryLock(path);
    if (lock) return await action();
    await Bun.sleep(10 + Math.random() * 30);
  }
  throw new Failure("timeout", `Another uip process has held ${path} for ${maxWaitMs / 1000} seconds.`, {
    instructions: "Let that process finish, or end it, then try again.",
  });
}

import { Database } from "bun:sqlite";
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { Failure, invalidField, messageOf } from "../../diagnostics/failure.ts";
import { privateDirectory } from "../../files/home.ts";
import { writeAtomically } from "../../files/write.ts";
import { databaseFile, type HubPaths, keyFile } from "./paths.ts";
import { SqliteDriver } from "./sqlite.ts";
import type { Actor, Store } from "./store.ts";

/** Copies the database, and the key that opens that copy, into a directory that holds no backup yet. */
export async function backUp(
  { store, paths }: { store: Store; paths: HubPaths },
  actor: Actor,
  /** Where the command was typed, if that is on this machine. */
  cwd: string | undefined,
  request: { directory: string; withKey: boolean },
): Promise<{ directory: string; files: string[] }> {
  const { driver, keyring } = store;
  if (!(driver instanceof SqliteDriver)) {
    throw new Failure("not_supported", "This hub's data is in PostgreSQL.", {
      instructions: "Back it up with pg_dump, and keep UIP_HUB_KEY safe.",
    });
  }
  if (!cwd && !isAbsolute(request.directory))
    throw invalidField("directory", "must be an absolute path on the hub's machine.");
  const directory = resolve(cwd ?? "", request.directory);
  const database = join(directory, databaseFile);
  const key = join(directory, keyFile);
  if (existsSync(database) || existsSync(key)) {
    throw new Failure("conflict", `${directory} already holds a backup.`, { instructions: "Name a new directory." });
  }
  // First, so that no copy exists without its row.
  const detail = `to ${directory}${request.withKey ? ", with the key" : ""}`;
  await store.audit(actor, { action: "hub.backup", target: "hub", detail });
  try {
    privateDirectory(directory);
    await driver.copyTo(database);
    if (request.withKey) {
      appendFileSync(paths.backupList, `${directory}\n`, { mode: 0o600 });
      writeAtomically(key, `${keyring.textOf(keyIdIn(database))}\n`);
    }
  } catch (cause) {
    if (existsSync(database)) rmSync(database);
    throw new Failure("configuration_error", `The backup could not be written to ${directory}: ${messageOf(cause)}.`, {
      instructions: "Check the directory and its free space. The hub is unchanged.",
      cause,
    });
  }
  return { directory, files: request.withKey ? [database, key] : [database] };
}

/** Read from the copy, since the key may have been rotated since it was made. */
function keyIdIn(path: string): string {
  using copy = new Database(path, { readonly: true });
  return copy.query<{ current_key_id: string }, []>("select current_key_id from hub").get()?.current_key_id ?? "";
}

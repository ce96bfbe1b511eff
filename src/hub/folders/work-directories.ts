import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Dependent } from "../../api/routes/removals.ts";
import { messageOf } from "../../diagnostics/failure.ts";
import { privateDirectory } from "../../files/home.ts";
import type { Hub } from "../hub.ts";

/**
 * The directory in which a server or process runs. Its owner is a user, or the server itself if all users share it. The
 * first admin and a shared `command` server get `work/<program>`; other owners get `work/<program>.<owner>`.
 */
export function workDirectory(hub: Pick<Hub, "store" | "paths">, programId: string, directoryOwnerId: string): string {
  const isFirst = directoryOwnerId === programId || directoryOwnerId === hub.store.identity.ownerId;
  return privateDirectory(join(hub.paths.work, isFirst ? programId : `${programId}.${directoryOwnerId}`));
}

/** The directories whose files would be lost with a server or user. */
export async function filledWorkDirectories({ paths }: Pick<Hub, "paths">, id: string): Promise<Dependent[]> {
  const directories = await directoriesOf(paths.work, id);
  const entries = await Promise.all(directories.map(entriesOf));
  return directories.filter((_, index) => entries[index]?.length).map((name) => ({ kind: "directory", name }));
}

/** Removes the directories of a server, process or user that has been deleted. */
export async function removeWorkDirectories({ paths, log }: Pick<Hub, "paths" | "log">, id: string): Promise<void> {
  for (const directory of await directoriesOf(paths.work, id)) {
    // Its child may still be writing, for the moment that it takes to end.
    await rm(directory, { recursive: true, force: true, maxRetries: 5 }).catch((error) =>
      log.warn(`Could not remove ${directory}: ${messageOf(error)}`),
    );
  }
}

async function directoriesOf(work: string, id: string): Promise<string[]> {
  return (await entriesOf(work)).filter((name) => name.split(".").includes(id)).map((name) => join(work, name));
}

function entriesOf(directory: string): Promise<string[]> {
  return readdir(directory).catch(() => []);
}

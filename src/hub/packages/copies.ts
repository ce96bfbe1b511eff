// A package's files on this machine. Many servers keep data beside their own script, so each working directory has a
// copy of its own next to it, which its child may change.

import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { ConfinementFields } from "../../api/confinement.ts";
import { Lanes } from "../../children/lanes.ts";
import { privateDirectory } from "../../files/home.ts";
import { withLock } from "../../files/lock.ts";
import { writeAtomically } from "../../files/write.ts";
import { writeRuntime } from "../../packages/runtime.ts";
import { runTask } from "../../packages/tasks.ts";
import { version } from "../../self.ts";
import type { Caller } from "../access/caller.ts";
import { launchOf } from "../folders/programs.ts";
import { workDirectory } from "../folders/work-directories.ts";
import type { Hub } from "../hub.ts";
import { currentServer } from "../registry/servers.ts";
import { copyBundle, findPackage, leaseMs } from "./records.ts";

export const copySuffix = ".package";

interface Copy {
  files: string;
  /** The directory with its `node` script. */
  runtime: string;
}

interface Owner {
  id: string;
  folderKey: string;
  settings: ConfinementFields & { package: { integrity: string } };
}

const unpacking = new Lanes(2);

/** Unpacks the server's current package for one directory owner, unless that has been done. */
export async function copyFor(hub: Hub, caller: Caller, given: Owner, directoryOwnerId: string): Promise<Copy> {
  const root = workDirectory(hub, given.id, directoryOwnerId) + copySuffix;
  const copy = { files: privateDirectory(join(root, "files")), runtime: join(root, "bin") };
  const stampFile = join(root, "stamp");
  // `given` may have been read before an upgrade, and must not undo it. A server on trial is not stored.
  const present = async (): Promise<Owner> =>
    ((await currentServer(hub.store, given.id)) as Owner | undefined) ?? given;
  const stampOf = ({ settings }: Owner): string =>
    JSON.stringify([hub.store.identity.ownerId, settings.package.integrity, root, process.execPath, version]);
  if ((await stampIn(root)) === stampOf(await present())) return copy;

  using _place = await unpacking.enter(directoryOwnerId);
  await withLock(join(root, "lock"), async () => {
    const owner = await present();
    if ((await stampIn(root)) === stampOf(owner)) return;
    writeAtomically(stampFile, JSON.stringify([hub.store.identity.ownerId]));
    const file = join(root, "bundle.mcpb");
    const { unconfined, allowRead, allowWrite } = owner.settings;
    // The server may have left symbolic links among its files, so they are written with no more than its own rights.
    const program = { command: process.execPath, unconfined, allowRead, allowWrite };
    const opened = { write: [root], read: [] };
    const { confinement, cwd } = await launchOf(hub, caller, owner, program, { directoryOwnerId, opened });
    try {
      await copyBundle(hub.store, await findPackage(hub.store.db, owner.settings.package.integrity), file);
      await runTask(
        "unpack",
        { file, directory: copy.files, record: join(root, "shipped.json") },
        { confinement, cwd },
      );
    } finally {
      await rm(file, { force: true });
    }
    writeRuntime(copy.runtime);
    writeAtomically(stampFile, stampOf(owner));
  });
  return copy;
}

/** Removes the copies of servers deleted while this replica was down, and of trials and uploads that were killed. */
export async function removeStrayCopies({ store, paths }: Hub): Promise<void> {
  const names = (await readdir(paths.work).catch(() => [])).filter((name) => name.includes(copySuffix));
  const ids = new Set((await store.db.selectFrom("servers").select("id").execute()).map(({ id }) => id));
  for (const name of names.filter((one) => !ids.has(one.split(".")[0] ?? ""))) {
    const path = join(paths.work, name);
    const changedAt = (await stat(path).catch(() => undefined))?.mtimeMs ?? Date.now();
    const stamp = await stampIn(path);
    // This home may also have served another database, whose servers keep their data here.
    const isOurs = !stamp || stamp.includes(store.identity.ownerId);
    if (isOurs && changedAt < Date.now() - leaseMs) await rm(path, { recursive: true, force: true });
  }
}

/** The stamp names the hub that made a copy and, once unpacking has finished, its package. */
function stampIn(root: string): Promise<string> {
  return Bun.file(join(root, "stamp"))
    .text()
    .catch(() => "");
}

import { Failure } from "../diagnostics/failure.ts";
import { tryLock, withLock } from "../files/lock.ts";
import type { HubPaths } from "./store/paths.ts";

/** Upgrades the embedded database in turn with other commands, and never under a hub that serves from it. */
export function upgradeAlone(paths: HubPaths, holdsLock: boolean, upgrade: () => Promise<void>): Promise<void> {
  return withLock(`${paths.lock}.upgrade`, async () => {
    using lock = holdsLock ? undefined : tryLock(paths.lock);
    if (holdsLock || lock) return await upgrade();
    throw new Failure(
      "conflict",
      `An older uip is serving from ${paths.directory}, and this one needs a newer format.`,
      {
        instructions: "Stop that hub, and start it again with this uip. Nothing was changed.",
      },
    );
  });
}

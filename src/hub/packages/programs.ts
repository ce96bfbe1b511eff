// A `command` server that runs a package. Its `command` names one of the package's programs, and the manifest says how
// that starts. The server's own arguments and variables are added to the manifest's.

import { isAbsolute, resolve } from "node:path";
import { referencedAsset } from "../../api/asset-references.ts";
import { labelOf, type PackageReference, type Runtime } from "../../api/package.ts";
import type { Pairs } from "../../api/pairs.ts";
import type { Isolation } from "../../api/server.ts";
import type { Launch } from "../../children/program.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { checkInputs, itemsOf } from "../../packages/inputs.ts";
import { commandLineOf, inputsOf, type Manifest, programsOf } from "../../packages/manifest.ts";
import { isNode, onOwnRuntime } from "../../packages/runtime.ts";
import type { Caller } from "../access/caller.ts";
import { resolveAssets } from "../folders/assets.ts";
import { directoryOwnerOf, launchOf, type Program, resolveProgram } from "../folders/programs.ts";
import type { Hub } from "../hub.ts";
import { copyFor } from "./copies.ts";
import { findPackage } from "./records.ts";

export interface PackagedProgram extends Program {
  package: PackageReference;
  /** What `--rollback` returns to. */
  previousPackage?: PackageReference;
  runtime?: Runtime;
  userConfig?: Pairs;
}

export async function resolvePackagedProgram(
  hub: Hub,
  caller: Caller,
  given: PackagedProgram,
  stored: Partial<PackagedProgram> | undefined,
): Promise<{ program: PackagedProgram; warnings: string[] }> {
  const { reference, manifest } = await findPackage(hub.store.db, given.package.integrity);
  if (labelOf(reference) !== labelOf(given.package))
    throw invalidField("package", `its hash is that of ${labelOf(reference)}, not of ${labelOf(given.package)}.`);
  if (!programsOf(manifest).includes(given.command)) {
    throw invalidField(
      "command",
      `must be a program of ${labelOf(reference)}: ${programsOf(manifest).join(", ")}.`,
      "To run something else, create another server.",
    );
  }
  const userConfig = given.userConfig && checkedConfig(manifest, given.userConfig, caller.shell?.cwd);
  checkInputs(inputsOf(manifest), userConfig ?? {});

  // Only a program from outside the bundle, such as Python, has to be found on this machine.
  const { command } = commandLineOf(manifest, given.command, hub.paths.work, {});
  const isOutside = !command.startsWith(hub.paths.work) && (!isNode(command) || given.runtime === "node");
  const typed = { ...given, command: isOutside ? command : process.execPath };
  const { program, warnings } = await resolveProgram(hub, caller, typed, undefined);
  const isSame = stored?.package?.integrity === reference.integrity;
  return {
    program: {
      ...(program as PackagedProgram),
      command: given.command,
      executable: undefined,
      // An update from a shell with another PATH must not move what it did not change.
      searchPath: stored && stored.runtime === given.runtime ? stored.searchPath : program.searchPath,
      userConfig,
      previousPackage: isSame ? stored.previousPackage : stored?.package,
    },
    warnings,
  };
}

export async function launchOfPackage(
  hub: Hub,
  caller: Caller,
  server: { id: string; folderKey: string; isolation: Isolation; settings: PackagedProgram },
): Promise<Launch> {
  const { store } = hub;
  const { settings } = server;
  const { integrity } = settings.package;
  const directoryOwnerId = directoryOwnerOf(server, caller);
  const { manifest } = await store.cached(`package ${integrity}`, () => findPackage(store.db, integrity));
  const { files, runtime } = await copyFor(hub, caller, server, directoryOwnerId);
  const base = await launchOf(hub, caller, server, settings, {
    directoryOwnerId,
    opened: { write: [files], read: [runtime] },
  });
  // The manifest is filled in after the assets are, so that a bundle cannot name one of them itself.
  const { resolved } = await resolveAssets(store, caller, server.folderKey, { userConfig: settings.userConfig });
  const { command, args, env } = commandLineOf(manifest, settings.command, files, resolved.userConfig ?? {});
  const launch = {
    ...base,
    command,
    args: [...args, ...base.args],
    // An upgrade keeps every path, so only the hash tells the pool to replace a child.
    env: { ...env, ...base.env, UIP_PACKAGE_INTEGRITY: integrity },
  };
  return settings.runtime === "node" ? launch : onOwnRuntime(launch, runtime);
}

/** Makes paths absolute, and refuses a secret that is not an asset, which editors could read. */
function checkedConfig(manifest: Manifest, given: Pairs, cwd: string | undefined): Pairs {
  const config = { ...given };
  for (const input of inputsOf(manifest)) {
    const value = Object.hasOwn(given, input.key) && given[input.key];
    if (!value || referencedAsset(value)) continue;
    const field = `userConfig.${input.key}`;
    if (input.sensitive) throw invalidField(field, "is a secret.", "Store it as an asset, and give %ASSETS/Name%.");
    if (input.type !== "directory" && input.type !== "file") continue;
    const paths = itemsOf(input, value);
    if (paths.some((path) => path.startsWith("~") || (!cwd && !isAbsolute(path))))
      throw invalidField(field, "must be an absolute path on the hub's machine.");
    config[input.key] = paths.map((path) => resolve(cwd ?? "", path)).join("\n");
  }
  return config;
}

// Runs JavaScript on this executable, which is Bun itself while BUN_BE_BUN is set.

import { delimiter, join } from "node:path";
import type { Launch } from "../children/program.ts";
import { privateDirectory } from "../files/home.ts";
import { writeAtomically } from "../files/write.ts";

const onWindows = process.platform === "win32";

/** Writes a `node` into `directory`, for a server that forks or starts other scripts. */
export function writeRuntime(directory: string): void {
  const node = join(privateDirectory(directory), "node");
  writeAtomically(join(directory, "bunfig.toml"), "");
  // The preload unsets BUN_BE_BUN, or a `uip` that the server starts would act as Bun too. On Windows it stays set,
  // since the `node` script that sets it again cannot run there.
  const preload = `delete process.env.BUN_BE_BUN;\nprocess.execPath = ${JSON.stringify(node)};\n`;
  writeAtomically(join(directory, "preload.cjs"), onWindows ? "" : preload);
  const words = [process.execPath, ...flagsFor(directory)].map((word) => `'${word.replaceAll("'", `'\\''`)}'`);
  const script = `#!/bin/sh
case "$1" in -v | --version) echo ${process.version}; exit ;; esac
BUN_BE_BUN=1 exec ${words.join(" ")} "$@"
`;
  writeAtomically(node, script, 0o700);
}

/** Turns a launch of `node` into one of this executable. `directory` is that of `writeRuntime`. */
export function onOwnRuntime(launch: Launch, directory: string): Launch {
  const env = { ...launch.env, PATH: [directory, launch.env.PATH ?? process.env.PATH].filter(Boolean).join(delimiter) };
  // The script names this executable, which a list of allowed paths would otherwise leave out.
  const only = launch.confinement?.only;
  const confinement = launch.confinement && {
    ...launch.confinement,
    only: only && { ...only, read: [...only.read, process.execPath] },
  };
  if (!isNode(launch.command)) return { ...launch, env, confinement };
  const args = [...flagsFor(directory), ...launch.args];
  return { ...launch, command: process.execPath, args, env: { ...env, BUN_BE_BUN: "1" }, confinement };
}

export function isNode(command: string): boolean {
  return /^node(?:\.exe)?$/.test(command);
}

/** By default Bun loads the working directory's .env, runs its bunfig.toml's preload, and downloads missing imports. */
function flagsFor(directory: string): string[] {
  return [
    "--no-env-file",
    "--no-install",
    "--use-system-ca",
    `--config=${join(directory, "bunfig.toml")}`,
    `--preload=${join(directory, "preload.cjs")}`,
  ];
}

import { join, resolve } from "node:path";

/** Where all state lives. */
export function uipHome(): string {
  return resolve(process.env.UIP_HOME || join(userHome(), ".uip"));
}

/** Creates a directory, and its missing parents, that only its owner can enter. */
export function privateDirectory(path: string): string {
  // Every command imports this file, and loading node:fs takes over a millisecond.
  process.getBuiltinModule("node:fs").mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** `homedir` answers with this variable where it is set, but loading node:os takes half a millisecond. */
function userHome(): string {
  return (
    process.env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || process.getBuiltinModule("node:os").homedir()
  );
}

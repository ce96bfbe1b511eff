import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../diagnostics/failure.ts";
import { uipHome } from "../../files/home.ts";
import { writeAtomically } from "../../files/write.ts";

export const databaseFile = "hub.db";
export const keyFile = "hub.key";

/** Hiding a backup costs every child a mount, and room in an environment variable of limited size. */
const maxHiddenBackups = 100;

export interface HubPaths {
  home: string;
  directory: string;
  database: string;
  key: string;
  socket: string;
  socketKey: string;
  /** Locked by the process that serves. */
  lock: string;
  /** Exists once a replica has served from here, and names its database. */
  replica: string;
  /** Holds a working directory for each server and process that names none. */
  work: string;
  /** Names the directory of each backup that was made with the key, one a line. It outlasts a restore. */
  backupList: string;
}

export function hubPaths(home: string = uipHome()): HubPaths {
  const directory = join(home, "hub");
  return {
    home,
    directory,
    database: join(directory, databaseFile),
    key: join(directory, keyFile),
    socket: join(directory, "hub.sock"),
    socketKey: join(directory, "socket.key"),
    lock: join(directory, "serve.lock"),
    replica: join(directory, "replica"),
    work: join(home, "work"),
    backupList: join(home, "backup-list"),
  };
}

/** The newest directories that still hold a backup with its key, and nothing else that a program might need. */
export function backupsWithKey({ backupList }: HubPaths): string[] {
  const listed = existsSync(backupList) ? readFileSync(backupList, "utf8").split("\n").filter(Boolean) : [];
  const holdsOnlyBackup = (directory: string): boolean =>
    existsSync(join(directory, keyFile)) &&
    readdirSync(directory).every((name) => name === keyFile || name.startsWith(databaseFile));
  return [...new Set(listed.reverse()).values().filter(holdsOnlyBackup).take(maxHiddenBackups)];
}

/** Notes that a replica has served from this home. The note holds no password. */
export function markAsReplica(paths: HubPaths, location: string): void {
  writeAtomically(paths.replica, `${location}\n`);
}

/** An embedded hub in a replica's home would be empty or out of date, and would pass for the real one. */
export function refuseReplicaHome(paths: HubPaths): void {
  if (!existsSync(paths.replica)) return;
  const location = readFileSync(paths.replica, "utf8").trim();
  throw new Failure(
    "configuration_error",
    `This hub's data is in ${location}, and no replica is serving from ${paths.directory}.`,
    {
      instructions: `Start one with 'uip hub serve --database-url <url>', or log in to another with 'uip login --authority <url> --token env.NAME'. To keep a separate, embedded hub here, delete ${paths.replica}.`,
    },
  );
}

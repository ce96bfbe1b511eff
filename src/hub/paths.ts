import { join } from "node:path";
import { uipHome } from "../system/home.ts";

export const databaseFile = "hub.db";
export const keyFile = "hub.key";

export interface HubPaths {
  directory: string;
  database: string;
  key: string;
  socket: string;
  /** Locked by the process that serves. */
  lock: string;
  /** Exists once a replica has served from here, and names its database. */
  replica: string;
  /** Holds a working directory for each server and process that names none. */
  work: string;
}

export function hubPaths(home: string = uipHome()): HubPaths {
  const directory = join(home, "hub");
  return {
    directory,
    database: join(directory, databaseFile),
    key: join(directory, keyFile),
    socket: join(directory, "hub.sock"),
    lock: join(directory, "serve.lock"),
    replica: join(directory, "replica"),
    work: join(home, "work"),
  };
}

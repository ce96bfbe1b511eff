import { readFileSync } from "node:fs";
import type { HubPaths } from "../store/paths.ts";

/**
 * A request on the hub's socket acts as its admin, so it must show that it can read the hub's files. Before Linux 7.1,
 * Landlock closes those files to a child but not the socket.
 */
export const socketKeyHeader = "x-uip-socket-key";

/** Empty if no hub has served from here. */
export function readSocketKey(paths: HubPaths): string {
  try {
    return readFileSync(paths.socketKey, "utf8").trim();
  } catch {
    return "";
  }
}

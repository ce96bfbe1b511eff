import { timingSafeEqual } from "node:crypto";
import { chmodSync, rmSync } from "node:fs";
import { Failure, messageOf } from "../../diagnostics/failure.ts";
import { writeAtomically } from "../../files/write.ts";
import { readSocketKey, socketKeyHeader } from "../access/socket-key.ts";
import type { Hub } from "../hub.ts";
import { type SocketEvents, withWebSockets } from "../tunnels/sockets.ts";
import { handleLocal, handlePublic } from "./app.ts";
import type { ConsoleFiles } from "./console.ts";

export interface ListenOptions {
  host: string;
  port: number;
  /** PEM text. */
  tls?: { cert: string; key: string };
  /** Without them, no console is served. */
  consoleFiles?: ConsoleFiles;
}

// Streams may be idle for a long time, and each route enforces its own size limit.
const unlimited = { idleTimeout: 0, maxRequestBodySize: Number.MAX_SAFE_INTEGER, development: false };

export function listen(hub: Hub, { host, port, tls, consoleFiles }: ListenOptions): Bun.Server<SocketEvents> {
  try {
    return Bun.serve({
      ...unlimited,
      hostname: host,
      port,
      // Outside development Bun shares a port by default, and two hubs would silently split its traffic.
      reusePort: false,
      tls,
      ...withWebSockets((request, listener) => handlePublic(hub, request, consoleFiles, listener)),
    });
  } catch (cause) {
    const isTaken = (cause as { code?: string }).code === "EADDRINUSE";
    throw new Failure(
      "configuration_error",
      `Cannot listen on ${host}:${port}: ${isTaken ? "it is in use, or not this machine's" : messageOf(cause)}.`,
      {
        instructions:
          isTaken || !tls
            ? "Choose another --host or --port; --port 0 picks a free one."
            : "Check --tls-cert and --tls-key.",
        cause,
      },
    );
  }
}

/** Without the socket, commands open the database themselves, as they do when no hub serves. */
export function listenLocally(hub: Hub): Bun.Server<SocketEvents> | undefined {
  const { socket } = hub.paths;
  let listener: Bun.Server<SocketEvents> | undefined;
  try {
    rmSync(socket, { force: true });
    // Kept across restarts, for the commands that reconnect.
    const key = readSocketKey(hub.paths) || crypto.randomUUID();
    writeAtomically(hub.paths.socketKey, key);
    listener = Bun.serve({
      ...(unlimited as object),
      unix: socket,
      ...withWebSockets((request) => (showsKey(request, key) ? handleLocal(hub, request) : handlePublic(hub, request))),
    });
    if (process.platform !== "win32") chmodSync(socket, 0o600);
    return listener;
  } catch (cause) {
    void listener?.stop(true);
    hub.log.warn(
      `Cannot listen on ${socket}: ${messageOf(cause)}. Commands on this machine will not share the hub's children and tunnels, unless they log in with --authority and a token.`,
    );
    return undefined;
  }
}

function showsKey(request: Request, key: string): boolean {
  const [shown, wanted] = [Buffer.from(request.headers.get(socketKeyHeader) ?? ""), Buffer.from(key)];
  return shown.length === wanted.length && timingSafeEqual(shown, wanted);
}

import { existsSync } from "node:fs";
import { hubOrganization, hubTenant } from "../api/route.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { Log } from "../diagnostics/log.ts";
import type { Fetch, FetchOptions } from "../net/fetch.ts";
import { describeShell, shellHeader } from "./access/shell.ts";
import { readSocketKey, socketKeyHeader } from "./access/socket-key.ts";
import { type HubPaths, hubPaths, refuseReplicaHome } from "./store/paths.ts";

export interface EmbeddedHub {
  /** Acts as the hub's admin, and reads only the path and query of a URL. */
  fetch: Fetch;
  baseUrl: string;
  directory: string;
  created: boolean;
  /** The serving hub's socket, if requests go there. */
  socket?: string;
  close(): Promise<void>;
}

const origin = "http://localhost";
const baseUrl = `${origin}/${hubOrganization}/${hubTenant}`;

/** The hub in `$UIP_HOME`: the one that is serving, through its socket, or else one run in this process. */
export async function openEmbeddedHub({ create, log }: { create: boolean; log: Log }): Promise<EmbeddedHub> {
  const paths = hubPaths();
  const place = { baseUrl, directory: paths.directory };
  if (await answers(paths.socket)) {
    const throughSocket: Fetch = (url, options) => overSocket(paths, toRequest(url, options));
    return { ...place, fetch: throughSocket, created: false, socket: paths.socket, close: async () => undefined };
  }
  refuseReplicaHome(paths);
  if (!create && !existsSync(paths.database)) {
    throw new Failure("configuration_error", `There is no hub in ${paths.directory} any more.`, {
      instructions: "Restore it from a backup, or run 'uip login --local' to start an empty one.",
    });
  }
  return openInProcess(log);
}

/** Whether a hub is serving from `$UIP_HOME`. */
export function isServing(): Promise<boolean> {
  return answers(hubPaths().socket);
}

/** Runs the embedded hub in this process, or the one in a PostgreSQL database, whose key it then does not ask for. */
export async function openInProcess(log: Log, databaseUrl?: string): Promise<EmbeddedHub> {
  const { hub, created, answer } = await (await import("./open.ts")).openForCommand(log, databaseUrl);
  return {
    baseUrl,
    directory: hub.paths.directory,
    fetch: (url, options) => answer(toRequest(url, options)),
    created,
    close: () => hub.close(),
  };
}

function toRequest(url: string | URL, options: FetchOptions = {}): Request {
  const { pathname, search } = new URL(url);
  const headers = new Headers(options.headers);
  headers.set(shellHeader, describeShell());
  return new Request(origin + pathname + search, { ...options, headers });
}

async function overSocket(paths: HubPaths, request: Request): Promise<Response> {
  request.headers.set(socketKeyHeader, readSocketKey(paths));
  try {
    return await fetch(request, {
      unix: paths.socket,
      timeout: false,
      proxy: false,
      redirect: "manual",
    } as BunFetchRequestInit);
  } catch (cause) {
    if (request.signal.aborted) throw cause;
    throw new Failure("network_error", "The serving hub went away before it answered.", {
      instructions: "Check whether the change was made, then run the command again.",
      cause,
    });
  }
}

/** A hub that was killed leaves its socket behind. */
async function answers(socket: string): Promise<boolean> {
  try {
    (await Bun.connect({ unix: socket, socket: { data: () => undefined } })).end();
    return true;
  } catch {
    return false;
  }
}

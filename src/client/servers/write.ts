import { agentHub, type Route, type RouteInput, type RouteReply, toWireRequest } from "../../api/route.ts";
import { hasCode } from "../../diagnostics/failure.ts";
import type { Client } from "../client.ts";
import type { Change } from "./checks.ts";

/** A request that changes something, checked and ready, so that a dry run can show it in place of sending it. */
export interface Write<Reply = unknown> {
  op: { verb: string; target: string };
  /** Its payload, with secrets masked. */
  resolved?: unknown;
  /** Whether a hub allows it only to admins. */
  needsAdmin: boolean;
  send(): Promise<Reply>;
}

export interface Update<Reply> extends Write<Reply> {
  change: Change;
}

/** Saving a server may download and convert an OpenAPI document, and a refresh may start a slow one. */
const timeoutMs = 600_000;

export function prepareWrite<R extends Route>(
  client: Client,
  route: R,
  input: RouteInput<R>,
  resolved?: unknown,
): Write<RouteReply<R>> {
  const { method, path } = toWireRequest(route, { ...input, body: undefined });
  return {
    op: { verb: method, target: path.startsWith(agentHub) ? path.slice(agentHub.length) : path },
    resolved,
    needsAdmin: route.access === "admin",
    send: () => client.send(route, input, { timeoutMs }),
  };
}

/** The same write, with its reply passed through `read`. */
export function mapReply<Reply, Result>(
  write: Write<Reply>,
  read: (reply: Reply | undefined) => Result | Promise<Result>,
): Write<Result> {
  return { ...write, send: async () => read(await write.send()) };
}

const maxAttempts = 30;

/** Repeats a read, merge and write that failed because someone else wrote in between. */
export async function retryIfStale<Result>(run: (attempt: number) => Promise<Result>): Promise<Result> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await run(attempts);
    } catch (error) {
      if (!hasCode(error, "stale") || attempts === maxAttempts) throw error;
      await Bun.sleep(Math.random() * 20 * attempts);
    }
  }
}

import { type Caller, hasExpired } from "./access/caller.ts";
import { claimsSession } from "./http/session-cookie.ts";
import type { Hub } from "./hub.ts";

/** An MCP request has passed every check, and this serves it. */
export interface Admission {
  caller: Caller;
  serve(request: Request): Promise<Response>;
}

const maxAdmissions = 20_000;
const longestKey = 1024;

const byHub = new WeakMap<Hub, Admissions>();

/**
 * The MCP requests that were let in under one revision of the configuration. The checks depend only on that and on a
 * request's host, token and URL, so one that repeats all three skips them.
 */
export class Admissions {
  readonly #known = new Map<string, Admission>();

  constructor(readonly revision: number) {}

  find(request: Request): Admission | undefined {
    const admission = this.#known.get(keyOf(request));
    return admission && !hasExpired(admission.caller) ? admission : undefined;
  }

  keep(request: Request, admission: Admission): void {
    const key = keyOf(request);
    if (this.#known.size >= maxAdmissions) this.#known.clear();
    if (key.length <= longestKey) this.#known.set(key, admission);
  }
}

/**
 * Ask before the checks are made, so that their outcome is no older than the revision that it is kept under. A web
 * page's request has further checks, and so gets none.
 */
export function admissionsFor(hub: Hub, request: Request): Admissions | undefined {
  if (!request.url.includes("/agenthub_/mcp/") || request.headers.has("origin") || claimsSession(request))
    return undefined;
  const revision = hub.store.revision();
  if (byHub.get(hub)?.revision !== revision) byHub.set(hub, new Admissions(revision));
  return byHub.get(hub);
}

function keyOf({ headers, url }: Request): string {
  return `${headers.get("host")}\n${headers.get("authorization")}\n${url}`;
}

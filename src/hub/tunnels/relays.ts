import { Failure } from "../../diagnostics/failure.ts";
import { isAllowed } from "../../net/allowed-hosts.ts";
import { markSent } from "../../net/failures.ts";
import type { Fetch } from "../../net/fetch.ts";
import { fetchThrough } from "../../net/outbound.ts";
import { requestOver } from "../../net/tunnel/relay.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import { now } from "../store/tables.ts";
import { type TunnelTerms, tunnelsOf } from "./tunnels.ts";

/** `allow` only guides the choice between relays. Each relay enforces its own list, whatever the hub asks of it. */
export function relayTerms(caller: Caller, allow: string[]): TunnelTerms {
  return {
    name: `relay ${crypto.randomUUID()}`,
    status: { kind: "relay", allow, user: caller.userName, connectedAt: now() },
    caller,
    isAllowed: async (current) => current.may("relay"),
  };
}

/** Sends each request from the newest relay that allows its host. */
export function relayedFetch(hub: Hub): Fetch {
  return fetchThrough((request) => requestOver((head) => openFor(hub, request.url, head), request));
}

async function openFor(hub: Hub, url: URL, head: unknown): Promise<Stream> {
  const tunnels = tunnelsOf(hub);
  let others = 0;
  for (const [name, status] of [...(await tunnels.list())].reverse()) {
    if (status.kind !== "relay") continue;
    if (!isAllowed(url, status.allow)) {
      others++;
      continue;
    }
    const stream = await tunnels.open(name, head);
    if (stream) return stream;
  }
  const message = others > 0 ? `No connected relay allows ${url.host}.` : "No relay is connected.";
  const instructions = `As an admin, run 'uip hub relay --allow ${url.host}' on a machine that can reach it.`;
  throw markSent(new Failure("upstream_failed", message, { instructions }), false);
}

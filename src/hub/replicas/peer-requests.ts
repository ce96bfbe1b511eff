import { problemResponse } from "../../api/problem.ts";
import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import { takeText } from "../../mcp/long-text.ts";
import type { FetchOptions } from "../../net/fetch.ts";
import { serveRequest } from "../../net/tunnel/relay.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import { type CallerId, requireCaller } from "../access/caller.ts";
import type { McpAddress } from "../access/scope.ts";
import { Children } from "../gateway/children/children.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { GatewayStatus } from "../gateway/metrics.ts";
import type { Hub } from "../hub.ts";
import { LocalTunnels } from "../tunnels/tunnels.ts";

/** A request from one replica to another. The receiver never forwards it, so it cannot loop. */
export type PeerRequest =
  { kind: "report" | "children" } | { kind: "tunnel"; name: string; request: unknown } | McpPeerRequest;

export interface McpPeerRequest {
  kind: "mcp";
  caller: CallerId;
  server: McpAddress;
  head: unknown;
}

export interface Report extends GatewayStatus {
  tunnels: [name: string, TunnelStatus][];
}

export async function answerPeer(hub: Hub, stream: Stream, asked: PeerRequest): Promise<void> {
  if (asked.kind === "mcp") {
    return serveRequest(stream, asked.head, (url, options = {}) =>
      serveMcp(hub, asked, url, options).catch((error) => problemResponse(hub.explain(error))),
    );
  }
  if (asked.kind === "tunnel") {
    const far = await hub.service(LocalTunnels).open(asked.name, asked.request);
    return far ? splice(stream, far) : stream.close();
  }
  stream.answer(await (asked.kind === "children" ? hub.service(Children).list() : reportOf(hub)));
  stream.close();
}

export async function reportOf(hub: Hub): Promise<Report> {
  return { ...hub.service(Gateway).status(), tunnels: [...(await hub.service(LocalTunnels).list())] };
}

/** The body's size is not checked here, since the replica that forwarded it has done that. */
async function serveMcp(
  hub: Hub,
  { caller, server }: McpPeerRequest,
  url: string | URL,
  { method, headers, signal, body }: FetchOptions,
): Promise<Response> {
  const text = body instanceof Uint8Array ? await takeText([body]) : "";
  const request = new Request(url, { method, headers, signal });
  return await hub.service(Gateway).handle(request, text, await requireCaller(hub.store, caller), server);
}

/** Joins a stream from another replica to one on a tunnel that ends here. */
async function splice(near: Stream, far: Stream): Promise<void> {
  void near.closed.then((reason) => far.close(reason));
  void far.answered.then((answer) => answer !== undefined && near.answer(answer));
  far.onNote = (note) => near.note(note);
  void copy(near, far);
  await copy(far, near);
  near.close(await far.closed);
}

async function copy(from: Stream, to: Stream): Promise<void> {
  for (let chunk = await from.read(); chunk; chunk = await from.read()) await to.write(chunk);
  if (from.isComplete) await to.end();
}

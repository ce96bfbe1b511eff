import type { TunnelStatus } from "../../api/routes/tunnels.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { serveRequest } from "../../net/tunnel/relay.ts";
import type { Stream } from "../../net/tunnel/stream.ts";
import { type Credential, currentCaller } from "../access/caller.ts";
import { failureResponse } from "../failures.ts";
import { Gateway, type GatewayStatus } from "../gateway/gateway.ts";
import type { Hub } from "../hub.ts";
import { LocalTunnels } from "../tunnels/local.ts";

/** What one replica asks of another. The other does it with what it holds itself, so no errand can go round in circles. */
export type Errand = { kind: "report" } | { kind: "tunnel"; name: string; request: unknown } | McpErrand;

export interface McpErrand {
  kind: "mcp";
  caller: Credential;
  folderKey: string;
  slug: string;
  head: unknown;
}

export interface Report extends GatewayStatus {
  tunnels: [name: string, TunnelStatus][];
}

export async function runErrand(hub: Hub, stream: Stream, errand: Errand): Promise<void> {
  if (errand.kind === "mcp") {
    const answer = (request: Request): Promise<Response> =>
      serveMcp(hub, request, errand).catch((error) => failureResponse(hub, error));
    return serveRequest(stream, errand.head, (url, options) => answer(new Request(url, options)));
  }
  if (errand.kind === "tunnel") {
    const far = await hub.service(LocalTunnels).open(errand.name, errand.request);
    return far ? splice(stream, far) : stream.close();
  }
  stream.answer(await reportOf(hub));
  stream.close();
}

export async function reportOf(hub: Hub): Promise<Report> {
  return { ...hub.service(Gateway).status(), tunnels: [...(await hub.service(LocalTunnels).list())] };
}

async function serveMcp(hub: Hub, request: Request, errand: McpErrand): Promise<Response> {
  const caller = await currentCaller(hub, errand.caller);
  if (!caller) throw new Failure("unauthenticated", "The token has expired or been revoked.");
  return (await hub.service(Gateway).admit(caller, errand.folderKey, errand.slug))(request);
}

/** Joins a stream from another replica to one on a tunnel that ends here. */
async function splice(near: Stream, far: Stream): Promise<void> {
  void near.closed.then((reason) => far.close(reason));
  void far.answered.then((answer) => answer !== undefined && near.answer(answer));
  void copy(near, far);
  await copy(far, near);
  near.close(await far.closed);
}

async function copy(from: Stream, to: Stream): Promise<void> {
  for (let chunk = await from.read(); chunk; chunk = await from.read()) await to.write(chunk);
  if (from.isComplete) await to.end();
}

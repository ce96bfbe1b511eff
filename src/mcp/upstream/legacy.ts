import { type Call, type ClientInfo, ownCall, ownInfo, type ServerDescription } from "../call.ts";
import { resultOf, UpstreamFailure } from "../failures.ts";
import { Json } from "../json.ts";
import { notificationText, type Reply } from "../message.ts";
import { latestLegacyVersion } from "../revisions.ts";
import type { Connection } from "./connection.ts";
import { offersOf } from "./offers.ts";
import { ToolCache } from "./tool-cache.ts";
import type { Upstream } from "./upstream.ts";
import { orTimeout, startingMs } from "./upstream.ts";

/** Initializes the session once, however many callers then share it. A server that refuses is offered less. */
export async function initialize(connection: Connection, client: ClientInfo): Promise<ServerDescription> {
  let firstRefusal: unknown;
  for (const params of offersOf(client)) {
    try {
      return await offer(connection, params);
    } catch (error) {
      firstRefusal ??= error;
      if (!mayAcceptLess(error)) throw connection.isOpen ? error : firstRefusal;
    }
  }
  throw firstRefusal;
}

/** A server that cannot parse the params answers with a JSON-RPC error, or its web framework with one of these. */
function mayAcceptLess(error: unknown): boolean {
  const { answer, status = 0 } = error instanceof UpstreamFailure ? error.circumstances : {};
  // Do not retry after a hub's own failure: each attempt would start the server behind it again.
  if (answer?.get("data")?.get("problem")) return false;
  return answer !== undefined || [400, 422, 500].includes(status);
}

async function offer(connection: Connection, params: Json): Promise<ServerDescription> {
  const reply = await connection.request(ownCall("initialize", params), { silenceMs: startingMs(connection.limits) });
  const result = resultOf(reply, "initialize");
  connection.transport.useVersion?.(
    (result.get("protocolVersion") ?? params.get("protocolVersion"))?.string ?? latestLegacyVersion,
  );
  return {
    era: "legacy",
    info: result.get("serverInfo") ?? ownInfo,
    capabilities: result.get("capabilities") ?? Json.empty,
    rest: result.with({ protocolVersion: undefined, serverInfo: undefined, capabilities: undefined }),
  };
}

/** A server of 2025-11-25 or before. */
export class LegacyUpstream implements Upstream {
  readonly tools = new ToolCache((call) => this.call(call));
  #logging?: Promise<unknown>;

  private constructor(
    private readonly connection: Connection,
    readonly description: ServerDescription,
  ) {}

  static async start(
    connection: Connection,
    description: ServerDescription,
    skipsEventStream = false,
  ): Promise<LegacyUpstream> {
    const { transport } = connection;
    // Ignore a failure here: the first call will meet it too, and has a caller to report it to.
    const sent = transport.send(notificationText("notifications/initialized", Json.empty)).catch(() => {});
    await orTimeout(sent, startingMs(connection.limits));
    // Servers may send input requests on the GET stream, so open it before the first call.
    if (transport.listen && !skipsEventStream) await orTimeout(transport.listen());
    return new LegacyUpstream(connection, description);
  }

  call(call: Call): Promise<Reply> {
    if (!call.client.logLevel || !this.description.capabilities.get("logging")) return this.connection.request(call);
    // Callers want different log levels, so ask the server for everything and filter for each caller.
    this.#logging ??= orTimeout(this.#request("logging/setLevel", { level: "debug" }), 2000).catch(() => {});
    return this.#logging.then(() => this.connection.request(call));
  }

  subscribe(uri: string): Promise<Reply> {
    return this.#request("resources/subscribe", { uri });
  }

  unsubscribe(uri: string): void {
    this.#request("resources/unsubscribe", { uri }).catch(() => {});
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  #request(method: string, params: object): Promise<Reply> {
    return this.connection.request(ownCall(method, Json.of(params)));
  }
}

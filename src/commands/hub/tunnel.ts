import { setTimeout as sleep } from "node:timers/promises";
import { fromProblem, isProblem } from "../../api/problem.ts";
import type { WireRequest } from "../../api/route.ts";
import { hubRoutes } from "../../api/routes/hub.ts";
import type { Invocation } from "../../cli/command.ts";
import { type Client, requireHub } from "../../client/client.ts";
import { Failure, type FailureCode, hasCode, messageOf } from "../../diagnostics/failure.ts";
import { readSocketKey, socketKeyHeader } from "../../hub/access/socket-key.ts";
import { hubPaths } from "../../hub/store/paths.ts";
import { type Dialled, dial, type Refusal } from "../../net/tunnel/dial.ts";
import type { StreamHandler } from "../../net/tunnel/tunnel.ts";

interface TunnelOptions {
  request: WireRequest;
  accept: StreamHandler;
  /** Runs after each connection. A failure of the first ends the command; a later one is a warning. */
  connected(isFirst: boolean): Promise<void>;
}

const shortestWaitMs = 250;
const longestWaitMs = 15_000;
/** These are not retried. */
const permanentFailures: FailureCode[] = ["unauthenticated", "permission_denied", "not_found", "conflict"];

export async function requireServingHub(client: Client, feature: string): Promise<void> {
  requireHub(client, feature);
  if (!client.embedded || (await client.send(hubRoutes.me, {})).isServing) return;
  throw new Failure("configuration_error", `${feature} needs a hub that is serving, and this one is not.`, {
    instructions: "Start 'uip hub serve' in another terminal, or log in to a hub with 'uip login --authority'.",
  });
}

/** Keeps a tunnel to the hub until the command is interrupted or the hub refuses it for good. */
export async function keepTunnel(invocation: Invocation, client: Client, options: TunnelOptions): Promise<void> {
  const { log } = invocation;
  const shutdown = new AbortController();
  const signal = AbortSignal.any([invocation.signal, shutdown.signal]);
  const openStreams = new Set<Promise<void>>();
  invocation.defer(() => {
    shutdown.abort();
    return Promise.allSettled(openStreams);
  });
  const accept: StreamHandler = (stream, request) => {
    const work = options.accept(stream, request).finally(() => openStreams.delete(work));
    openStreams.add(work);
    return work;
  };

  let dialled = await dialHub(client, options.request, accept, signal);
  await options.connected(true);
  for (;;) {
    const { cause, mustNotReconnect } = await dialled.lost;
    if (signal.aborted) return;
    if (mustNotReconnect)
      throw new Failure("conflict", `Disconnected: ${cause}.`, { instructions: "Run only one of them." });
    log.warn(`Disconnected from the hub: ${cause}. Reconnecting.`);
    const again = await retry(() => dialHub(client, options.request, accept, signal), { log, signal });
    if (!again) return;
    dialled = again;
    log.warn("Connected to the hub again.");
    await options.connected(false).catch((error) => log.warn(messageOf(error)));
  }
}

/** Undefined once the signal aborts. Jitter keeps clients from all reconnecting at once after a restart. */
async function retry(
  attempt: () => Promise<Dialled>,
  { log, signal }: Pick<Invocation, "log" | "signal">,
): Promise<Dialled | undefined> {
  for (let waitMs = shortestWaitMs; !signal.aborted; waitMs = Math.min(2 * waitMs, longestWaitMs)) {
    try {
      await sleep(waitMs * (0.5 + Math.random() / 2), undefined, { signal });
      return await attempt();
    } catch (error) {
      if (hasCode(error, ...permanentFailures)) throw error;
      log.info(messageOf(error));
    }
  }
  return undefined;
}

async function dialHub(
  client: Client,
  request: WireRequest,
  accept: StreamHandler,
  signal: AbortSignal,
): Promise<Dialled> {
  const authorization = await client.authorization();
  const url = new URL(client.baseUrl + request.path);
  const paths = client.embedded ? hubPaths() : undefined;
  const headers = {
    ...request.headers,
    ...(authorization && { authorization }),
    ...(paths && { [socketKeyHeader]: readSocketKey(paths) }),
  };
  const outcome = await dial({ url, headers, socketPath: paths?.socket }, accept, signal);
  if ("lost" in outcome) return outcome;
  throw await failureIn(outcome, url);
}

async function failureIn({ status, body }: Refusal, { host }: URL): Promise<Failure> {
  const problem: unknown = await new Response(body).json().catch(() => undefined);
  if (isProblem(problem)) return fromProblem(problem);
  return new Failure("network_error", `${host} answered ${status} in place of opening a WebSocket.`, {
    instructions: "If a proxy stands in front of the hub, have it pass WebSockets on.",
  });
}

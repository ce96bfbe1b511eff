// Detects a server's transport and revision, and connects to it.

import type { RunningProgram } from "../../children/program.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { ClientInfo, ServerDescription } from "../call.ts";
import { Undelivered, UpstreamFailure } from "../failures.ts";
import { SessionCookies } from "../transports/cookies.ts";
import { type Remote, signInRequired } from "../transports/remote.ts";
import { sseTransport } from "../transports/sse.ts";
import { stdioTransport } from "../transports/stdio.ts";
import { StreamableTransport } from "../transports/streamable.ts";
import type { Dial } from "../transports/transport.ts";
import { Connection } from "./connection.ts";
import { initialize, LegacyUpstream } from "./legacy.ts";
import { discover, ModernUpstream } from "./modern.ts";
import { plainClient } from "./offers.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";
import { orTimeout } from "./upstream.ts";

interface OpenOptions {
  owner: UpstreamOwner;
  /** The client whose capabilities a legacy session is initialized with. */
  client: ClientInfo;
  /** Skips `server/discover`: some legacy servers crash on it. */
  isLegacy?: boolean;
  /** Opens no GET stream, for a session that needs only the replies to its calls. */
  skipsEventStream?: boolean;
  /** Whether several users' calls will share the session. */
  spansUsers?: boolean;
}

/** Some legacy servers never answer `server/discover`. After this long, `initialize` is sent as well. */
const probeMs = 3000;

export async function openProgram(start: () => Promise<RunningProgram>, options: OpenOptions): Promise<Upstream> {
  let program: RunningProgram | undefined;
  const dial: Dial = async (receiver) => {
    program = await start();
    return stdioTransport(program, receiver);
  };
  try {
    return await open(dial, options);
  } catch (error) {
    if (!(error instanceof UpstreamFailure && program)) throw error;
    // A program that fails the handshake has often said why on stderr.
    const exit = await orTimeout(program.ended);
    const failure = new UpstreamFailure(error.summary, { stderr: exit?.stderr, ...error.circumstances });
    // Some older servers crash on capabilities that they do not know.
    const client = plainClient(options.client);
    const blamesOffer = /capabilit|elicitation|initialize ?request/i.test(failure.circumstances.stderr ?? "");
    if (!blamesOffer || client.capabilities.text === options.client.capabilities.text) throw failure;
    return openProgram(start, { ...options, client, isLegacy: true });
  }
}

export async function openRemote(remote: Remote, options: OpenOptions): Promise<Upstream> {
  const cookies = new SessionCookies(remote.url, remote.fetch);
  const upstream = await openHttp({ ...remote, fetch: cookies.fetch }, options);
  if (options.spansUsers) cookies.freeze();
  return upstream;
}

async function openHttp(remote: Remote, options: OpenOptions): Promise<Upstream> {
  try {
    return await open(async (receiver) => new StreamableTransport(remote, receiver), options);
  } catch (refusal) {
    if (!(refusal instanceof Undelivered)) throw refusal;
    // If HTTP+SSE fails too, report the first error, which is the more useful.
    return open(async (receiver) => sseTransport(remote, receiver), { ...options, isLegacy: true }).catch(() => {
      throw new UpstreamFailure(refusal.summary, refusal.circumstances);
    });
  }
}

async function open(dial: Dial, options: OpenOptions, probeTimeoutMs = probeMs): Promise<Upstream> {
  const { owner, isLegacy } = options;
  const connection = await Connection.open(dial, owner);
  let outcome: ServerDescription | "is modern";
  try {
    outcome = isLegacy
      ? await initialize(connection, options.client)
      : await negotiate(connection, options, probeTimeoutMs);
  } catch (error) {
    const diedOfProbe = !isLegacy && !connection.isOpen;
    await connection.close();
    if (diedOfProbe && !owner.signal.aborted) return open(dial, { ...options, isLegacy: true });
    throw error;
  }
  if (outcome === "is modern") {
    // A modern server that was slow to start has now had both handshakes. Reconnect, and wait for it this time.
    await connection.close();
    return open(dial, options, 2 ** 31 - 1);
  }
  const upstream = await (outcome.era === "modern"
    ? ModernUpstream.start(connection, outcome, owner)
    : LegacyUpstream.start(connection, outcome, options.skipsEventStream));
  connection.events = owner;
  return upstream;
}

async function negotiate(
  connection: Connection,
  { client }: OpenOptions,
  probeTimeoutMs: number,
): Promise<ServerDescription | "is modern"> {
  // Anything but a modern answer means legacy. If the trouble is the network, `initialize` says so.
  let signInFailure: Failure | undefined;
  const probe = discover(connection).then(
    (description) => description ?? ("legacy" as const),
    (error) => {
      if (error instanceof Failure && error.details.reason === signInRequired) signInFailure = error;
      return "legacy" as const;
    },
  );
  const answer = await orTimeout(probe, probeTimeoutMs);
  // A modern server that refused the credentials may refuse `initialize` for its revision, which would hide the cause.
  if (answer === "legacy")
    return initialize(connection, client).catch((error) => Promise.reject(signInFailure ?? error));
  if (answer) return answer;

  const session = initialize(connection, client);
  const lateAnswer = probe.then(async (late) => (late === "legacy" ? session : ("is modern" as const)));
  return Promise.race([lateAnswer, session.catch(async () => (await orTimeout(lateAnswer, probeMs)) ?? session)]);
}

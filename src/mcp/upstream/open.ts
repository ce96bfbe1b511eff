// Finds out what a server speaks, and opens it.

import type { Duplex } from "../../children/program.ts";
import type { ClientInfo, ServerDescription } from "../exchange.ts";
import { Undelivered, UpstreamFailure } from "../failures.ts";
import type { Remote } from "../transports/remote.ts";
import { sseTransport } from "../transports/sse.ts";
import { stdioTransport } from "../transports/stdio.ts";
import { StreamableTransport } from "../transports/streamable.ts";
import type { Dial } from "../transports/transport.ts";
import { Connection } from "./connection.ts";
import { initialize, LegacyUpstream } from "./legacy.ts";
import { discover, ModernUpstream } from "./modern.ts";
import type { Upstream, UpstreamOwner } from "./upstream.ts";
import { briefly } from "./waiting.ts";

interface Opening {
  owner: UpstreamOwner;
  /** In whose name a legacy session is opened. */
  client: ClientInfo;
  /** Skips the probe. */
  isLegacy?: boolean;
  /** Opens no standing stream, for a session that wants only the replies to its calls. */
  isDeaf?: boolean;
}

/** Some legacy servers ignore what they do not know. After this long they are tried with `initialize` as well. */
const probeMs = 3000;

export async function openProgram(start: () => Promise<Duplex>, opening: Opening): Promise<Upstream> {
  let program: Duplex | undefined;
  const dial: Dial = async (receiver) => {
    program = await start();
    return stdioTransport(program, receiver);
  };
  try {
    return await open(dial, opening);
  } catch (error) {
    if (!(error instanceof UpstreamFailure && program)) throw error;
    // A program that refuses the greeting, or never answers it, has often said why on stderr.
    const ending = await briefly(program.ended);
    throw new UpstreamFailure(error.summary, { stderr: ending?.stderr, ...error.circumstances });
  }
}

export async function openRemote(remote: Remote, opening: Opening): Promise<Upstream> {
  try {
    return await open(async (receiver) => new StreamableTransport(remote, receiver), opening);
  } catch (refusal) {
    if (!(refusal instanceof Undelivered)) throw refusal;
    // If this is no HTTP+SSE server either, the first refusal is the one that tells most.
    return open(async (receiver) => sseTransport(remote, receiver), { ...opening, isLegacy: true }).catch(() => {
      throw new UpstreamFailure(refusal.summary, refusal.circumstances);
    });
  }
}

async function open(dial: Dial, opening: Opening, patience = probeMs): Promise<Upstream> {
  const { owner, isLegacy } = opening;
  const connection = await Connection.open(dial, owner);
  let outcome: ServerDescription | "is modern";
  try {
    outcome = isLegacy ? await initialize(connection, opening.client) : await negotiate(connection, opening, patience);
  } catch (error) {
    const diedOfProbe = !isLegacy && !connection.isOpen;
    await connection.close();
    if (diedOfProbe && !owner.signal.aborted) return open(dial, { ...opening, isLegacy: true });
    throw error;
  }
  if (outcome === "is modern") {
    // It was only slow to start. Having been greeted in both ways, it is in no state to rely on.
    await connection.close();
    return open(dial, opening, 2 ** 31 - 1);
  }
  const upstream = await (outcome.era === "modern"
    ? ModernUpstream.start(connection, outcome, owner)
    : LegacyUpstream.start(connection, outcome, opening.isDeaf));
  connection.events = owner;
  return upstream;
}

async function negotiate(
  connection: Connection,
  { client }: Opening,
  patience: number,
): Promise<ServerDescription | "is modern"> {
  // Anything but a modern answer means legacy. If the trouble is the network or the credentials, `initialize` says so.
  const probe = discover(connection).then(
    (description) => description ?? ("legacy" as const),
    () => "legacy" as const,
  );
  const answer = await briefly(probe, patience);
  if (answer === "legacy") return initialize(connection, client);
  if (answer) return answer;

  const session = initialize(connection, client);
  const lateAnswer = probe.then(async (late) => (late === "legacy" ? session : ("is modern" as const)));
  return Promise.race([lateAnswer, session.catch(async () => (await briefly(lateAnswer, probeMs)) ?? session)]);
}

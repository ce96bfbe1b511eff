import type { Session } from "../client.ts";
import { openGateways } from "../gateways.ts";
import { compare, elapsedMs, interleave, median, repeat } from "../measure.ts";
import { labelOf } from "../peers.ts";

type Sample = (session: Session) => Promise<number>;

export const inFlight = 32;

export async function throughput() {
  const rates = await acrossGateways(9, callsPerSecond);
  const measure = "A `command` server";
  return [
    compare(measure, "calls/s", rates.uip, [labelOf("supergateway"), rates.supergateway], { atLeast: 5 }),
    compare("", "calls/s", rates.uip, [labelOf("mcp-proxy"), rates["mcp-proxy"]], { atLeast: 5 }),
    compare("", "calls/s", rates.uip, ["bare relay", rates.relay], { atLeast: 0.7 }),
  ];
}

export async function latency() {
  const times = await acrossGateways(15, medianCallMs);
  return [
    compare("One tool call", "ms", times.uip, ["bare relay", times.relay], { atMost: 1.5 }),
    compare("", "ms", times.uip, [labelOf("supergateway"), times.supergateway]),
    compare("", "ms", times.uip, [labelOf("mcp-proxy"), times["mcp-proxy"]]),
  ];
}

export async function medianCallMs(session: Session) {
  const times: number[] = [];
  await repeat(300, 1, async () => times.push(await elapsedMs(() => session.echo())));
  return median(times);
}

/** Until the gateway's and the server's hot code is compiled. */
export function warmUp(session: Session) {
  return repeat(5000, inFlight, () => session.echo());
}

export async function callsPerSecond(session: Session) {
  const started = performance.now();
  let calls = 0;
  await repeat(inFlight, inFlight, async () => {
    for (; performance.now() - started < 1000; calls++) await session.echo();
  });
  return (calls * 1000) / (performance.now() - started);
}

async function acrossGateways(rounds: number, sample: Sample) {
  await using stack = new AsyncDisposableStack();
  return await takeTurns(rounds, sample, await openGateways(stack));
}

/** Warms the sessions up, and gives each one's median. */
export async function takeTurns(rounds: number, sample: Sample, sessions: Record<string, Session>) {
  const named = Object.entries(sessions);
  for (const [, session] of named) await warmUp(session);
  return interleave(rounds, Object.fromEntries(named.map(([name, session]) => [name, () => sample(session)])));
}

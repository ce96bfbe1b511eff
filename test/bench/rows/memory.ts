import { Session } from "../client.ts";
import { machineWithServer, serveHub } from "../gateways.ts";
import { compare, median, repeat, residentMb, within } from "../measure.ts";
import { inFlight } from "./calls.ts";

export async function memory() {
  await using machine = await machineWithServer();
  await using hub = await serveHub(machine);
  /** Memory rises and falls with garbage collection, so it is read after every 5,000 calls. */
  const load = async (calls: number) => {
    const readings: number[] = [];
    await repeat(calls / 5000, 1, async () => {
      await repeat(5000, inFlight, () => hub.session.echo());
      readings.push(await residentMb(hub.pid));
    });
    return readings;
  };

  await hub.session.echo();
  await Bun.sleep(2000);
  const idle = await residentMb(hub.pid);
  const first = await load(100_000);
  // Half end as they should, and half are abandoned.
  await repeat(10_000, inFlight, async (index) => {
    const session = await Session.open(hub.address);
    await session.echo();
    if (index % 2 === 0) await session.end();
  });
  const later = await load(200_000);
  const [before, after] = [first, later].map((readings) => median(readings.slice(-10)));
  return [
    within("Hub memory, idle", "MB", idle, 70),
    within("Hub memory, highest under load", "MB", Math.max(...first, ...later), 150),
    compare("After 10,000 sessions and 200,000 more calls", "MB", after, ["before", before], { atMost: 1.1 }),
  ];
}

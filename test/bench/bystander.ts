// Calls a server steadily, and for each line on stdin prints its slowest call and the hub's most memory since the last.
// It is a process of its own, so that the load on the benchmark's event loop is not taken for the hub's.
import { Session } from "./client.ts";
import { elapsedMs, residentMb } from "./measure.ts";

const [url, token, pid] = Bun.argv.slice(2);
const session = await Session.open({ url, token });
let worst = { ms: 0, mb: 0 };

async function watch(figure: keyof typeof worst, pauseMs: number, sample: () => Promise<number>) {
  for (; ; await Bun.sleep(pauseMs)) {
    const value = await sample();
    worst[figure] = Math.max(worst[figure], value);
  }
}

void watch("ms", 10, () => elapsedMs(() => session.echo()));
void watch("mb", 100, () => residentMb(Number(pid)));
for await (const line of console) {
  if (!line) break;
  // A call that is still waiting counts too.
  const ms = await elapsedMs(() => session.echo());
  console.log(JSON.stringify({ ...worst, ms: Math.max(ms, worst.ms) }));
  worst = { ms: 0, mb: 0 };
}
process.exit();

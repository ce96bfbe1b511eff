export interface Finding {
  measure: string;
  ours: string;
  other: string;
  ratio: string;
  target: string;
  verdict: "met" | "**missed**" | "skipped" | "";
}

type Unit = "ms" | "calls/s" | "MB" | "children";

/** Bounds on our figure divided by the other. */
interface Target {
  atLeast?: number;
  atMost?: number;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Each round samples every contender, starting with the next, so that a slow spell of the machine falls on all. */
export async function interleave(rounds: number, samplers: Record<string, (() => Promise<number>) | undefined>) {
  const contenders = Object.entries(samplers).flatMap(([name, sample]) =>
    sample ? [{ name, sample, values: [] as number[] }] : [],
  );
  // Round 0 warms up, and does not count.
  for (let round = 0; round <= rounds; round++) {
    for (const turn of contenders.keys()) {
      const { sample, values } = contenders[(round + turn) % contenders.length];
      const value = await sample();
      if (round > 0) values.push(value);
    }
  }
  return Object.fromEntries(contenders.map(({ name, values }) => [name, median(values)]));
}

export async function elapsedMs(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function residentMb(pid: number) {
  return Number(await Bun.$`ps -o rss= -p ${pid}`.text()) / 1024;
}

/** Does the work so many times, with so many under way at once. */
export async function repeat(count: number, atOnce: number, work: (index: number) => Promise<unknown>) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

/** A sampler of a command's time from start to exit. The command must succeed and print what is expected. */
export function timeOf(command: string[], env: Record<string, string>, expected: string) {
  return async () => {
    const started = performance.now();
    const child = Bun.spawn(command, { env, cwd: env.HOME, stdio: ["ignore", "pipe", "pipe"] });
    const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    const ms = performance.now() - started;
    if (exitCode === 0 && stdout.includes(expected)) return ms;
    throw new Error(
      `${command.join(" ")} exited with ${exitCode}, and should print '${expected}':\n${stdout}${stderr}`,
    );
  };
}

/** Our figure beside another, which is undefined if that contender could not run. */
export function compare(
  measure: string,
  unit: Unit,
  ours: number,
  [name, other]: [string, number | undefined],
  { atLeast, atMost }: Target = {},
): Finding {
  const target = atLeast ? `≥ ${times(atLeast)}` : atMost ? `≤ ${times(atMost)}` : "";
  const finding = { measure, ours: amount(ours, unit), target };
  if (other === undefined) return { ...finding, other: name, ratio: "", verdict: "skipped" };
  const ratio = ours / other;
  const holds = ratio >= (atLeast ?? 0) && ratio <= (atMost ?? Number.POSITIVE_INFINITY);
  return {
    ...finding,
    other: `${name}: ${amount(other, unit)}`,
    ratio: times(ratio),
    verdict: target ? verdictOf(holds) : "",
  };
}

export function within(measure: string, unit: Unit, ours: number, limit: number): Finding {
  const target = `≤ ${amount(limit, unit)}`;
  return { measure, ours: amount(ours, unit), other: "", ratio: "", target, verdict: verdictOf(ours <= limit) };
}

function verdictOf(holds: boolean) {
  return holds ? "met" : "**missed**";
}

function amount(value: number, unit: Unit) {
  return `${rounded(value)} ${unit}`;
}

function times(ratio: number) {
  return ratio < 0.1 ? `1/${rounded(1 / ratio)}` : rounded(ratio);
}

function rounded(value: number) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

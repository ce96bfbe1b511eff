import { readdir } from "node:fs/promises";

/** The resident bytes of each process group. A child leads its own, so its pid finds all that it started. */
export async function memoryByGroup(): Promise<Map<number, number>> {
  const totals = new Map<number, number>();
  if (process.platform === "win32") return totals;
  for (const [group, kilobytes] of await (process.platform === "linux" ? fromProc() : fromPs())) {
    totals.set(group, (totals.get(group) ?? 0) + kilobytes * 1024);
  }
  return totals;
}

type Usage = [group: number, kilobytes: number];

/** A container may have no `ps`. */
async function fromProc(): Promise<Usage[]> {
  const usages: Usage[] = [];
  for (const pid of (await readdir("/proc")).filter(Number)) {
    // It may have ended since the directory was read.
    const status = await Bun.file(`/proc/${pid}/status`)
      .text()
      .catch(() => "");
    usages.push([Number(/^NSpgid:\s+(\d+)/m.exec(status)?.[1]), Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0)]);
  }
  return usages;
}

async function fromPs(): Promise<Usage[]> {
  const table = await new Response(Bun.spawn(["/bin/ps", "-A", "-o", "pgid=,rss="]).stdout).text();
  return [...table.matchAll(/(\d+) +(\d+)/g)].map(([, group, kilobytes]) => [Number(group), Number(kilobytes)]);
}

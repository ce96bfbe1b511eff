// Runs the chosen rows, and prints their figures as Markdown.
import { cpus, loadavg, machine, totalmem, type } from "node:os";
import { join } from "node:path";
import type { Finding } from "./measure.ts";
import { node } from "./peers.ts";
import { chosenRows, options } from "./rows/index.ts";

const page = join(import.meta.dir, "../../docs/performance.md");

const setting = [
  `Measured on ${type()} ${machine()}, ${cpus().length} cores (${cpus()[0]?.model}),`,
  `${Math.round(totalmem() / 2 ** 30)} GB, with Bun ${Bun.version} and Node ${node.version}.`,
  `The load average at the start was ${loadavg()[0]?.toFixed(1)}.`,
].join(" ");

const findings: Finding[] = [];
for (const row of chosenRows()) {
  console.error(`Measuring ${row.name}`);
  findings.push(...(await row.measure()));
}

const table = [
  ["Measure", "uip", "Compared with", "Ratio", "Target", "Verdict"],
  ...findings.map(({ measure, ours, other, ratio, target, verdict }) => [measure, ours, other, ratio, target, verdict]),
];
const rule = table[0].map(() => "---");
const lines = table.toSpliced(1, 0, rule).map((cells) => `| ${cells.join(" | ")} |`);
const figures = `${setting}\n\n${lines.join("\n")}\n`;

console.log(figures);
if (options.values.write) {
  const text = await Bun.file(page).text();
  await Bun.write(
    page,
    text.replace(/(?<=<!-- figures -->\n).*(?=<!-- \/figures -->)/s, () => `\n${figures}\n`),
  );
}
process.exit(findings.some(({ verdict }) => verdict === "**missed**") ? 1 : 0);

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

const figures = { measure: "Measure", ours: "uip", other: "Compared with", ratio: "Ratio" };

function report(headings: Partial<Record<keyof Finding, string>>) {
  const columns = Object.keys(headings) as (keyof Finding)[];
  const rows = findings.map((finding) => columns.map((column) => finding[column]));
  const lines = [Object.values(headings), columns.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return `${setting}\n\n${lines.join("\n")}\n`;
}

console.log(report({ ...figures, target: "Target", verdict: "Verdict" }));
if (options.values.write) {
  const text = await Bun.file(page).text();
  await Bun.write(
    page,
    text.replace(/(?<=<!-- figures -->\n).*(?=<!-- \/figures -->)/s, () => `\n${report(figures)}\n`),
  );
}
process.exit(findings.some(({ verdict }) => verdict === "**missed**") ? 1 : 0);

import { parseArgs } from "node:util";
import { latency, throughput } from "./calls.ts";
import { list, runCommand, startUp } from "./commands.ts";
import { fairness } from "./fairness.ts";
import { memory } from "./memory.ts";
import { oneUrl } from "./one-url.ts";
import { packages } from "./packages.ts";
import { remote } from "./remote.ts";
import { replicas } from "./replicas.ts";
import { rules } from "./rules.ts";
import { scale } from "./scale.ts";

const rows = [
  { name: "throughput", measure: throughput, hasPeers: true },
  { name: "remote", measure: remote },
  { name: "replicas", measure: replicas },
  { name: "latency", measure: latency, hasPeers: true },
  { name: "rules", measure: rules },
  { name: "memory", measure: memory },
  { name: "start-up", measure: startUp },
  { name: "list", measure: list, hasPeers: true },
  { name: "run-command", measure: runCommand },
  { name: "packages", measure: packages },
  { name: "scale", measure: scale },
  { name: "one-url", measure: oneUrl },
  { name: "fairness", measure: fairness },
];

export const options = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });

/** The rows that the command line names, or else all. */
export function chosenRows() {
  const { positionals: names, values } = options;
  if (names.length === 0) return rows;
  const chosen = rows.filter((row) => names.includes(row.name));
  if (chosen.length === names.length && !values.write) return chosen;
  console.error(`Usage: npm run bench -- [--write | ROW…]\nRows: ${rows.map((row) => row.name).join(", ")}`);
  process.exit(2);
}

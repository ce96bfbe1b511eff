// Imports each document that <folder>/index.tsv lists in its `file` column, and compares the number of tools with its
// `operations` column. No request is made.
import { join } from "node:path";
import { ListToolsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../src/diagnostics/failure.ts";
import { readSpecFile } from "../src/openapi/spec-file.ts";
import { toolsOf } from "../src/openapi/tools.ts";
import { clientObjections } from "./client-rules.ts";

const [folder] = Bun.argv.slice(2);
if (!folder) {
  console.error("Usage: bun scripts/check-openapi.ts <folder>");
  process.exit(2);
}

const index = await Bun.file(join(folder, "index.tsv")).text();
const [columns = [], ...rows] = index
  .trim()
  .split(/\r?\n/)
  .map((line) => line.split("\t"));
if (rows.length === 0) throw new Error("index.tsv lists no document.");

for (const row of rows) {
  const file = row[columns.indexOf("file")] ?? "";
  const expected = Number(row[columns.indexOf("operations")]);
  const problems = await problemsOf(join(folder, file), expected).catch((error) => [messageOf(error)]);
  console.log(`${problems.length === 0 ? "ok  " : "FAIL"} ${String(expected).padStart(5)} ${file}`);
  for (const problem of problems) console.log(`           ${problem}`);
  if (problems.length > 0) process.exitCode = 1;
}

async function problemsOf(path: string, expected: number): Promise<string[]> {
  const { tools, skipped } = toolsOf(await readSpecFile(path), { documentUrl: "https://api.invalid/openapi" });
  const definitions = tools.map(({ definition }) => definition);
  ListToolsResultSchema.parse({ tools: definitions });
  return [
    ...(tools.length === expected ? [] : [`It gives ${tools.length} tools.`]),
    ...skipped.map(({ operation, reason }) => `${operation} is skipped: ${reason}.`),
    ...clientObjections(definitions),
  ];
}

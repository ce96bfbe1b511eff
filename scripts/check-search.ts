// Scores tool search on <folder>/servers.json and <folder>/tasks.json. Each of a task's steps is one search, of which
// the first five results count. A task scores the share of its tools that were found, and the figure is the mean.
import { join } from "node:path";
import { ToolIndex } from "../src/search/tool-index.ts";

const resultsPerStep = 5;
const leastScore = 0.72;

const [folder] = Bun.argv.slice(2);
if (!folder) {
  console.error("Usage: bun scripts/check-search.ts <folder>");
  process.exit(2);
}

const servers: { name: string; description?: string; tools: { name: string }[] }[] = await Bun.file(
  join(folder, "servers.json"),
).json();
const tasks: { steps: string[]; tools: string[] }[] = await Bun.file(join(folder, "tasks.json")).json();

const tools = servers.flatMap(({ name, description = "", tools }) =>
  tools.map((definition) => ({ definition, server: { name, description } })),
);
const index = await ToolIndex.of(tools, (tool) => tool);
const scoreOf = async ({ steps, tools: needed }: (typeof tasks)[number]): Promise<number> => {
  const results = await Promise.all(steps.map((step) => index.search(step, resultsPerStep)));
  const found = results.flat().map(({ definition }) => definition.name);
  return needed.filter((name) => found.includes(name)).length / needed.length;
};
const scores = await Promise.all(tasks.map(scoreOf));
const score = scores.reduce((sum, one) => sum + one, 0) / scores.length;

const passes = score >= leastScore;
console.log(`${passes ? "ok  " : "FAIL"} ${score.toFixed(3)} on ${tasks.length} tasks and ${tools.length} tools`);
if (!passes) process.exitCode = 1;

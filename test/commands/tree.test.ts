import { expect, test } from "bun:test";
import { renderUsage, runCommand } from "citty";
import { compileFilter } from "../../src/cli/filter.ts";
import { globalFlags } from "../../src/cli/globals.ts";
import { splitWords } from "../../src/cli/mcp-server/policy.ts";
import { describeTool } from "../../src/cli/mcp-server/server.ts";
import { parseCommandLine } from "../../src/cli/parse.ts";
import { argsOf, commandsOf, fullName, walk } from "../../src/cli/tree.ts";
import tree from "../../src/commands/index.ts";

const paths = await walk({ words: [], node: tree });
const commands = await commandsOf(tree);

/** The `uip` command of a line that may pipe or redirect. */
function uipWords(example) {
  const words = splitWords(example);
  const rest = words.slice(words.indexOf("uip") + 1);
  const end = rest.findIndex((word) => /^(?:[|<>]|&&)$/.test(word));
  return end < 0 ? rest : rest.slice(0, end);
}

test.each(paths.map((path) => [fullName(path), path]))("the examples of %s parse", async (_, { words, node }) => {
  expect(node.meta.description).toMatch(/^[^\n]*[^.\n]$/);
  const reached = [];
  for (const example of node.examples ?? []) {
    const line = await parseCommandLine(tree, uipWords(example));
    expect([example, line.error?.message]).toEqual([example, undefined]);
    if (line.globals["output-filter"]) compileFilter(line.globals["output-filter"], "camel");
    reached.push(line.words);
  }
  if ("run" in node) expect(reached).toContainEqual(words);
});

test("citty itself can describe every command and run one", async () => {
  for (const { node } of paths) expect(await renderUsage(node)).toContain(node.meta.description);
  const { node } = commands.find(({ words }) => words.join(" ") === "agenthub mcp template");
  expect((await runCommand(node, { rawArgs: ["remote"] })).result.data.name).toBe("remote-mcp");
  await expect(runCommand(tree, { rawArgs: ["orchestrator", "jobs", "get"] })).rejects.toThrow("argument: KEY");
});

test("no command hides a global option but --version, or uses a letter twice", () => {
  for (const path of commands) {
    const flags = Object.entries(argsOf(path.node));
    const letters = ["h", "v", ...flags.flatMap(([, flag]) => flag.alias ?? [])];
    const hidden = flags.filter(([name]) => name !== "version" && name in globalFlags);
    expect([fullName(path), hidden, new Set(letters).size]).toEqual([fullName(path), [], letters.length]);
  }
});

test("the catalogue spells out to exactly the commands, within 2,048 characters", () => {
  const description = describeTool(commands, true);
  const named = description
    .split("\n")
    .slice(2)
    .flatMap((line) => {
      const [, group, optional, leaves] = /^(.* |)(\[?)([^ \]]+)\]?$/.exec(line);
      return [...(optional ? [group.trim()] : []), ...leaves.split("|").map((leaf) => group + leaf)];
    });
  expect(named.sort()).toEqual(commands.map(({ words }) => words.join(" ")).sort());
  expect(description.length).toBeLessThanOrEqual(2048);
});

import { expect, test } from "bun:test";
import { describeTool } from "../../src/cli/agent/catalogue.ts";
import { splitWords } from "../../src/cli/agent/split.ts";
import { compileFilter } from "../../src/cli/filter.ts";
import { globalFlags } from "../../src/cli/globals.ts";
import { parseCommandLine } from "../../src/cli/parse.ts";
import { commandsOf, flagsOf, spell, walk } from "../../src/cli/tree.ts";
import tree from "../../src/commands/index.ts";

const places = await walk({ words: [], node: tree });
const commands = await commandsOf(tree);

/** The `uip` command of a line that may pipe or redirect. */
function uipWords(example) {
  const words = splitWords(example);
  const rest = words.slice(words.indexOf("uip") + 1);
  const end = rest.findIndex((word) => /^(?:[|<>]|&&)$/.test(word));
  return end < 0 ? rest : rest.slice(0, end);
}

test.each(places.map((place) => [spell(place), place]))("the examples of %s parse", async (_, { words, node }) => {
  expect(node.description).toMatch(/^[^\n]*[^.\n]$/);
  const reached = [];
  for (const example of node.examples ?? []) {
    const line = await parseCommandLine(tree, uipWords(example));
    expect([example, line.mistake?.message]).toEqual([example, undefined]);
    if (line.globals["output-filter"]) compileFilter(line.globals["output-filter"], "camel");
    reached.push(line.words);
  }
  if ("run" in node) expect(reached).toContainEqual(words);
});

test("no command hides a global option but --version, or uses a letter twice", () => {
  for (const place of commands) {
    const flags = Object.entries(flagsOf(place.node));
    const letters = ["h", "v", ...flags.flatMap(([, flag]) => flag.alias ?? [])];
    const hidden = flags.filter(([name]) => name !== "version" && name in globalFlags);
    expect([spell(place), hidden, new Set(letters).size]).toEqual([spell(place), [], letters.length]);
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

import type { Arg, Group } from "../command.ts";
import { parseCommandLine, spellingsAt, suggestable } from "../parse.ts";
import { argsOf, childrenOf } from "../tree.ts";

type Candidate = [word: string, description: string];

/** The completions of `current`, after the words in `before`. If there are none, the shell offers files. */
export async function candidates(tree: Group, before: string[], current: string): Promise<Candidate[]> {
  if (before.includes("--")) return [];
  // Bash breaks `--output=json` into three words.
  const words = before.filter((word) => word !== "=");
  const typed = current === "=" ? "" : current;
  const line = await parseCommandLine(tree, words);
  const spellings = spellingsAt(line.node);

  const [, inlineFlag, inlineValue = ""] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
  const pendingOption = spellings.get(inlineFlag ?? words.at(-1) ?? "")?.arg;
  const matching = (all: Candidate[], start = typed): Candidate[] => all.filter(([word]) => word.startsWith(start));

  if (inlineFlag) return matching(valuesOf(pendingOption), inlineValue).map(([word]) => [`${inlineFlag}=${word}`, ""]);
  if (pendingOption && pendingOption.type !== "boolean") return matching(valuesOf(pendingOption));
  if (typed.startsWith("-")) {
    return matching([...suggestable(spellings)].map(([written, { arg }]) => [written, arg.description]));
  }

  const children = await childrenOf(line);
  const [, next] =
    Object.entries(argsOf(line.node)).find(([name, arg]) => arg.type === "positional" && !(name in line.args)) ?? [];
  return matching([
    ...children.map((child): Candidate => [child.words.at(-1) ?? "", child.node.meta.description]),
    ...valuesOf(next),
  ]);
}

function valuesOf(arg: Arg | undefined): Candidate[] {
  return (arg?.options ?? []).map((option) => [option, ""]);
}

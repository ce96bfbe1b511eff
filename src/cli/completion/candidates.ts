import type { Flag } from "../../api/flags.ts";
import type { Group } from "../command.ts";
import { advertised, parseCommandLine, spellingsAt } from "../parse.ts";
import { childrenOf, flagsOf } from "../tree.ts";

type Candidate = [word: string, description: string];

/** What could stand where `current` is being typed, after the words in `before`. With none, a shell offers files. */
export async function candidates(tree: Group, before: string[], current: string): Promise<Candidate[]> {
  if (before.includes("--")) return [];
  // Bash breaks `--output=json` into three words.
  const words = before.filter((word) => word !== "=");
  const typed = current === "=" ? "" : current;
  const line = await parseCommandLine(tree, words);
  const spellings = spellingsAt(line.node);

  const [, inlineFlag, inlineValue = ""] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
  const awaiting = spellings.get(inlineFlag ?? words.at(-1) ?? "")?.flag;
  const matching = (all: Candidate[], start = typed): Candidate[] => all.filter(([word]) => word.startsWith(start));

  if (inlineFlag) return matching(valuesOf(awaiting), inlineValue).map(([word]) => [`${inlineFlag}=${word}`, ""]);
  if (awaiting && awaiting.type !== "boolean") return matching(valuesOf(awaiting));
  if (typed.startsWith("-")) {
    return matching([...advertised(spellings)].map(([written, { flag }]) => [written, flag.description]));
  }

  const children = await childrenOf(line);
  const [, next] =
    Object.entries(flagsOf(line.node)).find(([name, flag]) => flag.type === "positional" && !(name in line.args)) ?? [];
  return matching([
    ...children.map((child): Candidate => [child.words.at(-1) ?? "", child.node.description]),
    ...valuesOf(next),
  ]);
}

function valuesOf(flag: Flag | undefined): Candidate[] {
  return (flag?.options ?? []).map((option) => [option, ""]);
}

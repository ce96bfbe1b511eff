import { Failure } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import type { Group } from "./command.ts";
import { childrenOf, isCommand, isGroup, type Place, spell, walk } from "./tree.ts";

/** A mistake in the command line. The `error:` prefix is what scripts written for UiPath's CLI match on. */
export function misuse(
  place: Pick<Place, "words">,
  problem: string,
  advice: { hint?: string; reason?: string } = {},
): Failure {
  const instructions = `${advice.hint ?? ""} Run '${spell(place)} --help' for usage.`.trim();
  return new Failure("invalid_argument", `error: ${problem}`, { instructions, reason: advice.reason });
}

export function unknownOption(place: Place, written: string, known: string[]): Failure {
  const names = known.map((option) => option.slice(2));
  const typed = written.replace(/^-+/, "");
  const suggestion = didYouMean(typed === "format" ? "output" : typed, names).replace("'", "'--");
  const hint =
    suggestion || strayHintAt(place) || (isCommand(place.node) ? "" : "A command's own options go after its name.");
  return misuse(place, `unknown option '${written}'`, { hint });
}

/** The words are not shown: they are often the tail of a secret that lacked its quotes. */
export function tooManyArguments(place: Place, expected: number, got: number): Failure {
  const hint = strayHintAt(place) ?? "Put quotes around a value that holds spaces.";
  return misuse(place, `too many arguments: expected ${expected}, got ${got}`, { hint });
}

function strayHintAt({ node }: Place): string | undefined {
  return isCommand(node) ? node.strayHint : undefined;
}

export async function unknownCommand(tree: Group, place: Place, word: string): Promise<Failure> {
  return misuse(place, `unknown command '${word}'`, { hint: await suggestCommand(tree, place, word) });
}

async function suggestCommand(tree: Group, place: Place, word: string): Promise<string> {
  const elsewhere = (isGroup(place.node) && place.node.elsewhere) || {};
  if (Object.hasOwn(elsewhere, word)) return elsewhere[word] ?? "";

  const siblings = (await childrenOf(place)).map((child) => child.words.at(-1) ?? "");
  const misspelt = didYouMean(word, siblings);
  if (misspelt) return misspelt;

  // The right words with a group left out, as in `uip mcp list`.
  const ending = ` ${[...place.words, word].join(" ")}`;
  const deeper = (await walk({ words: [], node: tree })).filter((other) => spell(other).endsWith(ending));
  if (deeper.length > 0 && deeper.length <= 3) return `Did you mean '${deeper.map(spell).join("' or '")}'?`;
  return `The commands here are ${siblings.join(", ")}.`;
}

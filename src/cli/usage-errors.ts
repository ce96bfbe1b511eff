import { Failure } from "../diagnostics/failure.ts";
import { didYouMean } from "../diagnostics/spelling.ts";
import type { Group } from "./command.ts";
import { type CommandPath, childrenOf, fullName, isCommand, isGroup, walk } from "./tree.ts";

/** Scripts written for UiPath's CLI match on the `error:` prefix. */
export function usageError(
  path: Pick<CommandPath, "words">,
  problem: string,
  advice: { hint?: string; reason?: string } = {},
): Failure {
  const instructions = `${advice.hint ?? ""} Run '${fullName(path)} --help' for usage.`.trim();
  return new Failure("invalid_argument", `error: ${problem}`, { instructions, reason: advice.reason });
}

export function unknownOption(path: CommandPath, written: string, known: string[]): Failure {
  const names = known.map((option) => option.slice(2));
  const typed = written.replace(/^-+/, "");
  const suggestion = didYouMean(typed === "format" ? "output" : typed, names).replace("'", "'--");
  const hint =
    suggestion || extraArgsHintAt(path) || (isCommand(path.node) ? "" : "A command's own options go after its name.");
  return usageError(path, `unknown option '${written}'`, { hint });
}

/** The words are not shown: they are often the tail of a secret that lacked its quotes. */
export function tooManyArguments(path: CommandPath, expected: number, got: number): Failure {
  const hint = extraArgsHintAt(path) ?? "Put quotes around a value that holds spaces.";
  return usageError(path, `too many arguments: expected ${expected}, got ${got}`, { hint });
}

function extraArgsHintAt({ node }: CommandPath): string | undefined {
  return isCommand(node) ? node.extraArgsHint : undefined;
}

export async function unknownCommand(tree: Group, path: CommandPath, word: string): Promise<Failure> {
  return usageError(path, `unknown command '${word}'`, { hint: await suggestCommand(tree, path, word) });
}

async function suggestCommand(tree: Group, path: CommandPath, word: string): Promise<string> {
  const unknownCommandHints = (isGroup(path.node) && path.node.unknownCommandHints) || {};
  if (Object.hasOwn(unknownCommandHints, word)) return unknownCommandHints[word] ?? "";

  const siblings = (await childrenOf(path)).map((child) => child.words.at(-1) ?? "");
  const misspelt = didYouMean(word, siblings);
  if (misspelt) return misspelt;

  // The user may have left out a group, as in `uip mcp list`.
  const ending = ` ${[...path.words, word].join(" ")}`;
  const deeper = (await walk({ words: [], node: tree })).filter((other) => fullName(other).endsWith(ending));
  if (deeper.length > 0 && deeper.length <= 3) return `Did you mean '${deeper.map(fullName).join("' or '")}'?`;
  return `The commands here are ${siblings.join(", ")}.`;
}

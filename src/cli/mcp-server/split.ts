import { Failure } from "../../diagnostics/failure.ts";

/**
 * Splits a command line by a shell's quoting rules and expands nothing. Outside quotes, a backslash escapes only a
 * quote or white space, so that a Windows path survives.
 */
export function splitWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let index = 0; index < line.length; index++) {
    const character = line.charAt(index);
    const next = line.charAt(index + 1);
    if (character === "\\" && quote !== "'" && (quote ? /["\\$`\n]/ : /["'\s]/).test(next)) {
      index += line.startsWith("\r\n", index + 1) ? 2 : 1;
      if (line[index] !== "\n") word = (word ?? "") + next;
    } else if (quote ? character === quote : character === '"' || character === "'") {
      quote = quote ? undefined : character;
      word ??= "";
    } else if (quote || !/\s/.test(character)) {
      word = (word ?? "") + character;
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (quote) {
    throw new Failure("invalid_argument", `The command has a ${quote} that is never closed.`, {
      instructions: `Close it, or write \\${quote} for the character itself.`,
    });
  }
  return word === undefined ? words : [...words, word];
}

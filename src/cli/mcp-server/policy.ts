import { Failure } from "../../diagnostics/failure.ts";
import type { Group } from "../command.ts";
import { commandToRun, parseCommandLine } from "../parse.ts";
import { fullName } from "../tree.ts";

export interface Policy {
  tree: Group;
  profile: string;
  readOnly: boolean;
}

/** Returns the child's arguments if the policy allows them. It uses the child's own parser, so the two agree. */
export async function checkCommandLine(command: unknown, { tree, profile, readOnly }: Policy): Promise<string[]> {
  if (typeof command !== "string" || command.includes("\0")) {
    throw new Failure("invalid_argument", "'command' must be a string of text.", {
      instructions: 'Pass one command line, such as {"command": "login status"}.',
    });
  }
  const words = splitWords(command);
  const argv = [`--profile=${profile}`, ...words.slice(words[0] === "uip" ? 1 : 0)];
  const line = await parseCommandLine(tree, argv);
  const chosen = commandToRun(line);

  if (readOnly) {
    if (chosen?.canBeReadOnly) await addReadOnlyFlag(tree, argv);
    else if (chosen && chosen.effect !== "reads") throw notReadOnly(`'${fullName(line)}' does more than read`);
    if (line.globals["log-file"] !== undefined) throw notReadOnly("--log-file writes a file");
    if (line.globals.profile !== profile) throw notReadOnly("--profile would read with another login");
  }
  if (chosen?.needsPerson) {
    throw new Failure("not_supported", `'${fullName(line)}' is for a person to decide.`, {
      instructions: "Ask the user to run it in a terminal, or to use the console.",
    });
  }
  if (chosen?.blocks?.(line.args)) {
    throw new Failure("not_supported", `'${fullName(line)}' would wait for a person, or run until it is stopped.`, {
      instructions: "Ask the user to run it in a terminal. Its --help shows any way to run it without waiting.",
    });
  }
  return argv;
}

async function addReadOnlyFlag(tree: Group, argv: string[]): Promise<void> {
  argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, "--read-only");
  const { args } = await parseCommandLine(tree, argv);
  if (Reflect.get(args, "read-only") !== true) throw notReadOnly("this command line cannot take --read-only");
}

function notReadOnly(reason: string): Failure {
  return new Failure("not_supported", `This server is read-only, and ${reason}.`, {
    instructions: "Use the commands in the tool's description, or ask the user to run this one in a terminal.",
  });
}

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

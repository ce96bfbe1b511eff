import { Failure } from "../diagnostics/failure.ts";
import type { Arg, Args, Command, CommandNode, Group } from "./command.ts";
import { type Globals, globalArgs } from "./globals.ts";
import { argsOf, type CommandPath, childOf, isCommand, isGroup } from "./tree.ts";
import { unknownCommand, unknownOption, usageError } from "./usage-errors.ts";
import { fillArguments, parseValue } from "./values.ts";

// citty's own parser keeps only the last of a repeated flag and accepts unknown ones, so we walk its tree ourselves.

export interface CommandLine extends CommandPath {
  globals: Globals;
  args: Record<string, unknown>;
  /** The first error. Parsing goes on past it, so that it is reported in the format that was asked for. */
  error?: Failure;
}

/** One way to write an option: `--wait`, `--no-wait` and `-w` are three. */
interface Spelling {
  name: string;
  arg: Arg;
  global: boolean;
  negated: boolean;
}

type Spellings = Map<string, Spelling>;

/** The parts of `util.parseArgs`'s tokens that are used here. */
type Token =
  OptionToken | { kind: "positional"; index: number; value: string } | { kind: "option-terminator"; index: number };
type OptionToken = { kind: "option"; index: number; rawName: string; value?: string; inlineValue?: boolean };

const globalSpellings = spellingsOf(globalArgs, true);

export async function parseCommandLine(tree: Group, argv: string[]): Promise<CommandLine> {
  const { path, rest, unknownWord } = await findCommand(tree, argv);
  const spellings = spellingsAt(path.node);
  const line: CommandLine = { ...path, globals: {}, args: {} };
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      line.error ??= error;
    }
  };

  if (unknownWord !== undefined) line.error = await unknownCommand(tree, path, unknownWord);
  // By index, since a negative number such as -12 comes as one token for each digit.
  const positionals = new Map<number, string>();
  for (const token of tokenize(rest, spellings)) {
    const word = rest[token.index] ?? "";
    if (token.kind === "positional" || /^-\d/.test(word)) positionals.set(token.index, word);
    else if (token.kind === "option") attempt(() => readOption(line, token, spellings));
  }
  if (!line.globals.help && !line.globals.version) {
    attempt(() => fillArguments(line.args, [...positionals.values()], path));
  }
  return line;
}

/** Undefined for a line that has an error, or only shows help or the version. */
export function commandToRun({ node, globals, error }: CommandLine): Command | undefined {
  return isCommand(node) && !error && !globals.help && !globals.version ? node : undefined;
}

/** Follows the leading words down the tree. Only global options may stand between them. */
async function findCommand(
  tree: Group,
  argv: string[],
): Promise<{ path: CommandPath; rest: string[]; unknownWord?: string }> {
  const taken = new Set<number>();
  let path: CommandPath = { words: [], node: tree };
  let unknownWord: string | undefined;
  for (const token of tokenize(argv, globalSpellings)) {
    if (token.kind === "option" && globalSpellings.has(token.rawName)) continue;
    if (token.kind !== "positional" || !isGroup(path.node)) break;
    const child = await childOf(path, token.value);
    if (!child) {
      unknownWord = token.value;
      break;
    }
    path = child;
    taken.add(token.index);
  }
  return { path, rest: argv.filter((_, index) => !taken.has(index)), unknownWord };
}

function tokenize(args: string[], spellings: Spellings): Token[] {
  // Loading node:util takes over a millisecond. A line of words and switches, such as `hub --help`, needs no splitting.
  const isSwitch = (word: string): boolean => spellings.get(word)?.arg.type === "boolean";
  if (args.every((word) => !word.startsWith("-") || isSwitch(word))) {
    return args.map((word, index) =>
      isSwitch(word) ? { kind: "option", index, rawName: word } : { kind: "positional", index, value: word },
    );
  }
  const options = Object.fromEntries(
    [...spellings.values()]
      .filter(({ arg }) => arg.type !== "boolean")
      .map(({ name, arg }) => [name, { type: "string" as const, ...(arg.alias && { short: arg.alias }) }]),
  );
  // Strict mode would refuse `--arg -y`. `readOption` makes the checks instead.
  return process.getBuiltinModule("node:util").parseArgs({ args, options, strict: false, tokens: true }).tokens;
}

/** The long, visible spellings, for completion and "did you mean". */
export function suggestable(spellings: Spellings): Spellings {
  return new Map([...spellings].filter(([written, { arg }]) => written.startsWith("--") && !arg.hidden));
}

export function spellingsAt(node: CommandNode): Spellings {
  return new Map([...globalSpellings, ...spellingsOf(argsOf(node), false)]);
}

function spellingsOf(args: Args, global: boolean): Spellings {
  const spellings: Spellings = new Map();
  for (const [name, arg] of Object.entries(args)) {
    if (arg.type === "positional") continue;
    spellings.set(`--${name}`, { name, arg, global, negated: false });
    if (arg.alias) spellings.set(`-${arg.alias}`, { name, arg, global, negated: false });
    if (arg.negatable) spellings.set(`--no-${name}`, { name, arg, global, negated: true });
  }
  return spellings;
}

function readOption(line: CommandLine, token: OptionToken, spellings: Spellings): void {
  const { rawName: written, value: text } = token;
  const spelling = spellings.get(written);
  if (!spelling) throw unknownOption(line, written, [...suggestable(spellings).keys()]);

  const { name, arg, global, negated } = spelling;
  // A repeatable flag passes words on to another program, as `--arg --help` does, so there any word is a value.
  const valueIsOption = !token.inlineValue && !arg.multiple && spellings.has(text?.split("=")[0] ?? "");
  if (arg.type !== "boolean" && (text === undefined || valueIsOption)) {
    throw usageError(line, `option '${written}' needs a value`, { reason: "MissingInput" });
  }
  const given = parseValue(text ?? "true", arg, `option '${written}'`, line);
  const value = negated ? !given : given;

  const values: Record<string, unknown> = global ? line.globals : line.args;
  const earlier = values[name];
  if (arg.multiple) values[name] = [...(Array.isArray(earlier) ? earlier : []), value];
  else if (global || earlier === undefined || earlier === value) values[name] = value;
  else {
    throw usageError(line, `option '--${name}' was given twice, with different values`, { reason: "ConflictingInput" });
  }
}

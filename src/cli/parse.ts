import type { Flag, Flags, FlagValues } from "../api/flags.ts";
import { Failure } from "../diagnostics/failure.ts";
import type { Command, Group, Node } from "./command.ts";
import { type Globals, globalFlags } from "./globals.ts";
import { type OptionToken, tokenize } from "./tokens.ts";
import { childOf, flagsOf, isCommand, isGroup, type Place } from "./tree.ts";
import { misuse, unknownCommand, unknownOption } from "./usage-errors.ts";
import { complete, convert } from "./values.ts";

export interface CommandLine extends Place {
  globals: Globals;
  args: FlagValues<Flags>;
  /** The first mistake. Parsing goes on past it, so that it is reported in the format that was asked for. */
  mistake?: Failure;
}

/** One way to write a flag: `--wait`, `--no-wait` and `-w` are three. */
interface Spelling {
  name: string;
  flag: Flag;
  global: boolean;
  negated: boolean;
}

type Spellings = Map<string, Spelling>;

export async function parseCommandLine(tree: Group, argv: string[]): Promise<CommandLine> {
  const { place, rest, stray } = await route(tree, argv);
  const spellings = spellingsAt(place.node);
  const line: CommandLine = { ...place, globals: {}, args: {} };
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      line.mistake ??= error;
    }
  };

  if (stray !== undefined) line.mistake = await unknownCommand(tree, place, stray);
  const positionals = new Map<number, string>();
  for (const token of tokenize(rest, takingValues(spellings))) {
    const word = rest[token.index] ?? "";
    if (token.kind === "positional" || /^-\d/.test(word)) positionals.set(token.index, word);
    else if (token.kind === "option") attempt(() => readOption(line, token, spellings));
  }
  if (!line.globals.help && !line.globals.version) {
    attempt(() => complete(line.args, [...positionals.values()], flagsOf(place.node), place));
  }
  return line;
}

/** Undefined for a line that only shows help or the version, or reports a mistake. */
export function commandToRun({ node, globals, mistake }: CommandLine): Command | undefined {
  return isCommand(node) && !mistake && !globals.help && !globals.version ? node : undefined;
}

/** Follows the leading words down the tree. Only global options may stand between them. */
async function route(tree: Group, argv: string[]): Promise<{ place: Place; rest: string[]; stray?: string }> {
  const spellings = spellingsOf(globalFlags, true);
  const taken = new Set<number>();
  let place: Place = { words: [], node: tree };
  let stray: string | undefined;
  for (const token of tokenize(argv, takingValues(spellings))) {
    if (token.kind === "option" && spellings.has(token.written)) continue;
    if (token.kind !== "positional" || !isGroup(place.node)) break;
    const child = await childOf(place, token.value);
    if (!child) {
      stray = token.value;
      break;
    }
    place = child;
    taken.add(token.index);
  }
  return { place, rest: argv.filter((_, index) => !taken.has(index)), stray };
}

/** The spellings that are worth suggesting. */
export function advertised(spellings: Spellings): Spellings {
  return new Map([...spellings].filter(([written, { flag }]) => written.startsWith("--") && !flag.hidden));
}

export function spellingsAt(node: Node): Spellings {
  return new Map([...spellingsOf(globalFlags, true), ...spellingsOf(flagsOf(node), false)]);
}

function spellingsOf(flags: Flags, global: boolean): Spellings {
  const spellings: Spellings = new Map();
  for (const [name, flag] of Object.entries(flags)) {
    if (flag.type === "positional") continue;
    spellings.set(`--${name}`, { name, flag, global, negated: false });
    if (flag.alias) spellings.set(`-${flag.alias}`, { name, flag, global, negated: false });
    if (flag.negatable) spellings.set(`--no-${name}`, { name, flag, global, negated: true });
  }
  return spellings;
}

function takingValues(spellings: Spellings): (written: string) => boolean {
  return (written) => (spellings.get(written)?.flag.type ?? "boolean") !== "boolean";
}

function readOption(line: CommandLine, token: OptionToken, spellings: Spellings): void {
  const { written, value: text } = token;
  const spelling = spellings.get(written);
  if (!spelling) throw unknownOption(line, written, [...advertised(spellings).keys()]);

  const { name, flag, global, negated } = spelling;
  // A repeatable flag passes words on to another program, as `--arg --help` does, so there any word is a value.
  const swallowedFlag = !token.isInline && !flag.multiple && spellings.has(text?.split("=")[0] ?? "");
  if (flag.type !== "boolean" && (text === undefined || swallowedFlag)) {
    throw misuse(line, `option '${written}' needs a value`, { reason: "MissingInput" });
  }
  const given = convert(text ?? "true", flag, `option '${written}'`, line);
  const value = negated ? !given : given;

  const values: Record<string, unknown> = global ? line.globals : line.args;
  const earlier = values[name];
  if (flag.multiple) values[name] = [...(Array.isArray(earlier) ? earlier : []), value];
  else if (global || earlier === undefined || earlier === value) values[name] = value;
  else throw misuse(line, `option '--${name}' was given twice, with different values`, { reason: "ConflictingInput" });
}

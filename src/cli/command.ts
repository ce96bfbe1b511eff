import { type ArgDef, type CommandContext, type CommandMeta, defineCommand as defineCittyCommand } from "citty";
import type { Flag, Flags, FlagValues } from "../api/flags.ts";
import type { Log, LogLevel } from "../diagnostics/log.ts";

// Commands and groups are citty's `CommandDef`s, with a few more fields. Parsing, help, completion, the catalogue of
// `mcp serve` and the command reference all read this one tree.

interface Meta extends CommandMeta {
  /** One line, with no full stop. */
  description: string;
  /** More help, in paragraphs. */
  details?: string;
  alias?: string[];
}

/** citty's argument, plus repeats and integers. To citty, an integer is a string. */
export type Arg = ArgDef &
  Pick<Flag, "description" | "alias" | "options" | "multiple" | "negatable" | "hidden"> & {
    integer?: Pick<Flag, "min" | "max">;
  };

export type Args = Record<string, Arg>;

/** What a command has that citty has no field for. */
interface CommandExtras<Values> {
  /** `mcp serve --read-only` offers and runs only the commands that read. */
  effect: "reads" | "writes" | "runs";
  /** It has a `--read-only` flag, with which it only reads. `mcp serve --read-only` runs it so. */
  canBeReadOnly?: boolean;
  /** It is a person's decision, so `mcp serve` neither offers nor runs it. */
  needsPerson?: boolean;
  /** The envelope's `Code`. */
  code: string;
  /** Whole command lines, starting with `uip`. */
  examples: [string, ...string[]];
  /** Added to the error for an unknown option or an extra argument. */
  extraArgsHint?: string;
  /** Whether this run waits for a person or a signal, and so cannot be a tool call. */
  blocks?(args: Values): boolean;
  /** The default of `--log-level`, for a command whose log is its output. */
  logLevel?: LogLevel;
  /** Stdout carries the command's own text or protocol, so a failure's envelope goes to stderr. */
  ownsStdout?: boolean;
}

interface CommandDeclaration<Declared extends Flags> extends CommandExtras<FlagValues<Declared>> {
  meta: Meta;
  args?: Declared;
  /** Returns nothing only if it owns stdout, and has flushed it, or has already called `report`. */
  run(invocation: Invocation<FlagValues<Declared>>): Promise<Outcome | undefined>;
}

export interface Command extends CommandExtras<unknown> {
  meta: Meta;
  args: Args;
  run(context: Pick<CommandContext, "data"> & { args: unknown }): Promise<Outcome | undefined>;
}

export interface Group {
  meta: Meta;
  subCommands: Record<string, () => Promise<CommandNode>>;
  /** What to tell someone who types a likely word that is not a command here. */
  unknownCommandHints?: Record<string, string>;
}

interface GroupDeclaration extends Omit<Group, "subCommands"> {
  subCommands: Record<string, () => Promise<{ default: CommandNode }>>;
}

/** `login` is both a command and a group. */
export type CommandNode = Command | Group | (Command & Group);

/** What the runner gives every command. It travels as the `data` of citty's context. */
export interface Runtime {
  /** `--profile`, or "default". */
  profile: string;
  log: Log;
  /** Aborted by SIGINT and SIGTERM. Unless it owns stdout or has reported, the command then has 3 seconds to end. */
  signal: AbortSignal;
  /** The root of the command tree. */
  tree: Group;
  /** Shows a spinner with this text on stderr, on a terminal only. */
  progress(activity: string): void;
  /** Prints a message on stderr at any log level: a link to open, for example. */
  tell(message: string): void;
  /** Prints the envelope now, for a command that keeps running afterwards. */
  report(outcome: Outcome): Promise<void>;
  /** Runs once the command has ended, however it ended; last in, first out. */
  defer(cleanUp: () => unknown): void;
}

export interface Invocation<Values = unknown> extends Runtime {
  args: Values;
}

export interface Outcome {
  data: unknown;
  /** Printed in place of the envelope, unless there is `data` and the command line asks for it as JSON or YAML. */
  text?: string;
  /** What an agent gets through `mcp serve` in place of long data, unless it asks for a format or a filter. */
  brief?: Pick<Outcome, "data" | "instructions">;
  /** In place of the command's own code, such as `DryRun`. */
  code?: string;
  instructions?: string;
  pagination?: { Returned: number; Limit: number; Offset: number; HasMore: boolean };
  /** The user's own data, which `--key-case` leaves alone: all of `data`, or the values of these keys. */
  verbatim?: true | string[];
  /** The keys that the table and markdown formats show for a list; by default, all. */
  columns?: string[];
  /** The words that those formats show for a key's numeric codes. */
  labels?: Record<string, Record<number, string>>;
}

export function defineCommand<const Declared extends Flags>(declaration: CommandDeclaration<Declared>): Command {
  return asCittyCommand({
    ...declaration,
    args: toArgs(declaration.args ?? {}),
    run: ({ args, data }) => declaration.run({ ...data, args }),
  });
}

/** Each entry of `subCommands` imports a module, whose default export is the subcommand. */
export function defineGroup(declaration: GroupDeclaration): Group {
  const subCommands = Object.entries(declaration.subCommands).map(([name, load]) => [
    name,
    async () => (await load()).default,
  ]);
  return asCittyCommand<Group>({ ...declaration, subCommands: Object.fromEntries(subCommands) });
}

export function toArgs(flags: Flags): Args {
  return Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, toArg(flag)]));
}

function toArg({ type, min, max, ...flag }: Flag): Arg {
  // citty takes a positional as required unless it is told otherwise.
  if (type === "positional") return { type, required: false, ...flag } as Arg;
  if (type === "boolean") return { type, ...flag } as Arg;
  if (type !== "integer") return { type, valueHint: "value", ...flag } as Arg;
  return { type: "string", valueHint: "n", ...flag, default: flag.default?.toString(), integer: { min, max } } as Arg;
}

/** citty's `defineCommand`, without widening the type: in this tree, only a subcommand is ever lazy. */
function asCittyCommand<Definition extends CommandNode = Command>(definition: NoInfer<Definition>): Definition {
  return defineCittyCommand<Args>(definition) as Definition;
}

import type { Flags, FlagValues } from "../api/flags.ts";
import type { Log } from "../diagnostics/log.ts";

/** `mcp serve --read-only` offers and runs only the commands that read. */
type Effect = "reads" | "writes" | "runs";

/** One declaration yields parsing, help, completion, the MCP catalogue and the command reference. */
export interface Command<Declared extends Flags = Flags> {
  /** One line, with no full stop. */
  description: string;
  /** More help, in paragraphs. */
  details?: string;
  aliases?: string[];
  /** Started by the program itself, so left out of help, completion and the catalogue. */
  hidden?: boolean;
  effect: Effect;
  /** The envelope's `Code`. */
  code: string;
  args?: Declared;
  /** Whole command lines, starting with `uip`. */
  examples: [string, ...string[]];
  /** Said to someone who types words that it does not take, where there is a likely reason. */
  strayHint?: string;
  /** Whether this run waits for a person or a signal, and so cannot be a tool call. */
  blocks?(args: FlagValues<Declared>): boolean;
  /** Stdout carries the command's own text or protocol, so a failure's envelope goes to stderr. */
  ownsStdout?: boolean;
  /** Returns nothing only if it owns stdout, and has flushed it, or has already called `report`. */
  run(invocation: Invocation<FlagValues<Declared>>): Promise<Outcome | undefined>;
}

export interface Group {
  description: string;
  details?: string;
  examples?: string[];
  aliases?: string[];
  hidden?: boolean;
  subCommands: Record<string, () => Promise<{ default: Node }>>;
  /** Words that are not commands here, each with the way to do what it asks. */
  elsewhere?: Record<string, string>;
}

/** A word of the command tree. `login` is both a command and a group. */
export type Node = Command | Group | (Command & Group);

export interface Invocation<Args = unknown> {
  args: Args;
  /** `--profile`, or "default". */
  profile: string;
  log: Log;
  /** Aborted by SIGINT and SIGTERM. Unless it owns stdout or has reported, the command then has 3 seconds to end. */
  signal: AbortSignal;
  /** The root of the command tree. */
  tree: Group;
  /** Says on stderr what is taking time, on a terminal only. */
  progress(activity: string): void;
  /** Tells the person at the keyboard something on stderr, whatever the log level: a link to open, for example. */
  tell(message: string): void;
  /** Prints the envelope now, for a command that keeps running afterwards. */
  report(outcome: Outcome): Promise<void>;
  /** Runs once the command has ended, however it ended; last in, first out. */
  defer(cleanUp: () => unknown): void;
}

export interface Outcome {
  data: unknown;
  /** Printed in place of the envelope, unless there is `data` and the command line asks for it as JSON or YAML. */
  text?: string;
  /** In place of the command's own code, such as `DryRun`. */
  code?: string;
  instructions?: string;
  pagination?: { Returned: number; Limit: number; Offset: number; HasMore: boolean };
  /** What `--key-case` leaves alone because it is the user's data: all of `data`, or whatever lies under these keys. */
  verbatim?: true | string[];
  /** The keys that the table and markdown formats show for a list; by default, all. */
  columns?: string[];
  /** The words that those formats show for a key's numeric codes. */
  labels?: Record<string, Record<number, string>>;
}

export function defineCommand<const Declared extends Flags>(command: Command<Declared>): Command<Declared> {
  return command;
}

export function defineGroup(group: Group): Group {
  return group;
}

import { Failure, messageOf } from "../diagnostics/failure.ts";
import type { Command, Group, Outcome, Runtime } from "./command.ts";
import { exitCodeOf, failureEnvelope } from "./envelope.ts";
import { Interruption } from "./interruption.ts";
import { createLogger } from "./logger.ts";
import { type CommandLine, commandToRun, parseCommandLine } from "./parse.ts";
import { type Preferences, resolvePreferences } from "./preferences.ts";
import { Printer } from "./printer.ts";
import { Progress } from "./progress.ts";
import { write } from "./terminal.ts";
import { isCommand } from "./tree.ts";

/** Runs one command line, and returns its exit code. */
export async function run(tree: Group, argv: string[]): Promise<number> {
  let printer = new Printer({});
  try {
    const line = await parseCommandLine(tree, argv);
    printer = new Printer(line.globals);
    if (isCommand(line.node) && line.node.ownsStdout) printer.sendFailuresToStderr();
    const preferences = await resolvePreferences(line.globals, {
      logLevel: isCommand(line.node) ? line.node.logLevel : undefined,
    });
    await printer.configure(preferences.output, preferences.keyCase);
    if (line.error) throw line.error;

    const command = commandToRun(line);
    if (command) return await execute(command, { tree, line, preferences, printer });
    if (line.globals.version) await write("stdout", `${tree.meta.version}\n`);
    else await printer.success(await (await import("./help.ts")).helpFor(line), { code: "Help", effect: "reads" });
    return 0;
  } catch (error) {
    return fail(printer, error);
  }
}

interface Context {
  tree: Group;
  line: CommandLine;
  preferences: Preferences;
  printer: Printer;
}

async function execute(command: Command, { tree, line, preferences, printer }: Context): Promise<number> {
  const { args, globals } = line;
  const progress = new Progress();
  const log = createLogger(preferences.logLevel, globals["log-file"], progress);
  const interruption = new Interruption();
  const cleanUps: (() => unknown)[] = [];
  const serve = (): void => interruption.serve((error) => log.error(messageOf(error)));
  const print = async (outcome: Outcome): Promise<void> => {
    progress.stop();
    await log.flush();
    await printer.success(outcome, command);
  };
  const runtime: Runtime = {
    profile: globals.profile ?? "default",
    log,
    signal: interruption.signal,
    tree,
    progress: (activity) => progress.show(activity),
    tell: (message) => void progress.tell(message),
    report(outcome) {
      serve();
      return print(outcome);
    },
    defer: (cleanUp) => cleanUps.push(cleanUp),
  };

  if (command.ownsStdout) serve();
  // A spinner would overwrite what a person is reading, or typing on stdin.
  else if (!command.blocks?.(args) && !Object.values(args).includes("-")) progress.show("Working", 1000);

  try {
    const outcome = await interruption.race(command.run({ args, data: runtime }));
    if (outcome) await interruption.race(print(outcome));
    return interruption.exitCode;
  } catch (error) {
    progress.stop();
    if (error instanceof Error && !(error instanceof Failure)) log.debug(error.stack ?? error.message);
    await log.flush();
    const { aborted, reason } = interruption.signal;
    return await fail(printer, aborted ? reason : error, command.code);
  } finally {
    progress.stop();
    for (let cleanUp = cleanUps.pop(); cleanUp; cleanUp = cleanUps.pop()) {
      await Promise.try(cleanUp).catch((error) => log.warn(`While ending: ${messageOf(error)}`));
    }
    await log.flush();
  }
}

async function fail(printer: Printer, error: unknown, code?: string): Promise<number> {
  const envelope = failureEnvelope(error, code);
  await printer.failure(envelope);
  return exitCodeOf(envelope);
}

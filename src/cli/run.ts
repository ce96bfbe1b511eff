import { Failure } from "../system/failure.ts";
import type { Group, Outcome } from "./command.ts";
import { exitCodeOf, failureEnvelope, successEnvelope } from "./envelope.ts";
import { parseCommandLine } from "./parse.ts";
import { isCommand, spell } from "./tree.ts";

/** Runs one command line, and returns its exit code. */
export async function run(tree: Group, argv: string[]): Promise<number> {
  const line = await parseCommandLine(tree, argv);
  const { node, args, globals } = line;
  const cleanUps: (() => unknown)[] = [];
  const interruption = new AbortController();
  const print = (envelope: object): void => console.log(JSON.stringify(envelope, null, 2));
  try {
    if (line.mistake) throw line.mistake;
    if (!isCommand(node)) throw new Failure("invalid_argument", `'${spell(line)}' needs a command.`);
    const report = async (outcome: Outcome): Promise<void> => print(successEnvelope(node.code, outcome));
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interruption.abort());
    const outcome = await node.run({
      args,
      profile: globals.profile ?? "default",
      log: { debug() {}, info() {}, warn: console.error, error: console.error },
      signal: interruption.signal,
      tree,
      progress() {},
      report,
      defer: (cleanUp) => cleanUps.unshift(cleanUp),
    });
    if (outcome) await report(outcome);
    return 0;
  } catch (error) {
    const envelope = failureEnvelope(error, isCommand(node) && !line.mistake ? node.code : undefined);
    print(envelope);
    return exitCodeOf(envelope);
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

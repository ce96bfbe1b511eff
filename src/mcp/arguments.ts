import { Threads } from "../children/threads.ts";
import { LoopShare } from "../children/turns.ts";
import { messageOf } from "../diagnostics/failure.ts";
import { NeedsThread } from "./patterns.ts";
import { type Check, problemsOf } from "./schema-check.ts";

const threads = new Threads<Check, string[]>(new URL("./arguments-thread.ts", import.meta.url));
const share = new LoopShare();

/**
 * What is wrong with a tool's arguments, worded so that a model can correct itself; empty when they fit the schema.
 * As in JSON Schema 2020-12, `format` is a hint and is not checked. Nothing is fetched for a `$ref`.
 *
 * A check that is not quick moves to a thread, where those of one `lane`, such as a user's id, take turns.
 */
export function checkArguments(
  schema: Record<string, unknown>,
  args: Record<string, unknown>,
  lane = "",
): Promise<string[]> {
  return checkSchema({ schema: JSON.stringify(schema), value: JSON.stringify(args) }, lane);
}

export async function checkSchema(check: Check, lane: string): Promise<string[]> {
  try {
    return share.run(() => quickly(check)) ?? (await threads.run(lane, check, 5000 + check.value.length / 1000));
  } catch (error) {
    return [`The arguments cannot be checked against the tool's schema: ${messageOf(error).split("\n")[0]}`];
  }
}

function quickly(check: Check): string[] | undefined {
  try {
    return problemsOf(check, true);
  } catch (error) {
    if (error instanceof NeedsThread) return undefined;
    throw error;
  }
}

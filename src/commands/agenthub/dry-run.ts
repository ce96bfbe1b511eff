import type { Flags } from "../../api/flags.ts";
import type { Invocation, Outcome } from "../../cli/command.ts";
import type { Write } from "../../client/servers/write.ts";

export const dryRunFlag = {
  "dry-run": { type: "boolean", description: "Show the requests, with secrets masked, and change nothing" },
} as const satisfies Flags;

export function dryRunOutcome(writes: Pick<Write, "op">[], resolved?: unknown): Outcome {
  return { code: "DryRun", data: { plan: { ops: writes.map(({ op }) => op), resolved } } };
}

/** Sends a write and prints its reply, with any `warnings` in it on stderr; or, in a dry run, shows it. */
export async function sendOrPreview(
  { args, log }: Invocation<{ "dry-run"?: boolean }>,
  write: Write<object>,
): Promise<Outcome> {
  if (args["dry-run"]) return dryRunOutcome([write], write.resolved);
  const { warnings, ...data } = (await write.send()) as { warnings?: string[] };
  for (const warning of warnings ?? []) log.warn(warning);
  return { data };
}

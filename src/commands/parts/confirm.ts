import type { Flags } from "../../api/flags.ts";
import { Failure } from "../../system/failure.ts";

export const yesFlag = {
  yes: { type: "boolean", alias: "y", description: "Confirm; nothing prompts" },
} as const satisfies Flags;

/** `consequence` completes "this …": "deletes the folder 'Finance'". */
export function requireYes({ yes }: { yes?: boolean }, consequence: string): void {
  if (yes) return;
  throw new Failure("confirmation_required", `Confirmation required: this ${consequence}.`, {
    instructions: "Run it again with --yes.",
  });
}

import type { Flags } from "../api/flags.ts";
import { Failure } from "../diagnostics/failure.ts";

export const yesFlag = {
  yes: { type: "boolean", alias: "y", description: "Confirm; nothing prompts" },
} as const satisfies Flags;

/** `consequence` completes "this …": "deletes the folder 'Finance'". */
export function requireYes({ yes }: { yes?: boolean }, consequence: string, data?: unknown): void {
  if (yes) return;
  throw new Failure("confirmation_required", `Confirmation required: this ${consequence}.`, {
    instructions: "Run it again with --yes.",
    data,
  });
}

export const dropSecretsFlag = {
  yes: { ...yesFlag.yes, description: "Confirm that secrets or asset references are dropped" },
} as const satisfies Flags;

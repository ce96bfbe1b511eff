import type { Action } from "../diagnostics/failure.ts";

export const healthStates = ["ready", "unchecked", "failing", "needs-sign-in", "changed", "inactive"] as const;

export type HealthState = (typeof healthStates)[number];

/** How a server or an agent is doing with its present settings. Only a hub sends it. */
export interface Health {
  health: HealthState;
  /** Why it is not ready. It names an address or a command only to an editor. */
  healthCause?: string;
  /** Missing for `unchecked`. */
  healthSince?: string;
  /** What to do about it. */
  healthAdvice?: string;
  healthAction?: Action;
}

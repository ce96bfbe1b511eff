import type { Step } from "./step.ts";

/** Checks the caller again if the configuration has changed, or their token expired, since their request was let in. */
export const authorize: Step = {
  appliesTo: (binding) => !binding.isCurrent,

  call: async (call, context, next) => next(call, { ...context, binding: await context.binding.renewed() }),
};

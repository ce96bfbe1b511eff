import { authorize } from "./authorize.ts";
import { deny } from "./deny.ts";
import { filter } from "./filter.ts";
import { reader } from "./reader.ts";
import type { Next, Step } from "./step.ts";

/** A call may have waited long for its approval. If the configuration has changed since, it must still be allowed. */
export const reauthorize: Step = {
  appliesTo: (binding) => !binding.isCurrent,

  call: (call, context, next) => [authorize, filter, reader, deny].reduceRight(before, next)(call, context),
};

function before(next: Next, step: Step): Next {
  return (call, context) =>
    step.appliesTo?.(context.binding, context.hub) === false ? next(call, context) : step.call(call, context, next);
}

import { Failure } from "../../diagnostics/failure.ts";
import { retryIfStale } from "../servers/write.ts";
import type { PlannedStep } from "./plan.ts";
import type { ManifestContext, Status, Step } from "./section.ts";
import { atPath } from "./section.ts";

interface Applied {
  kind: string;
  name: string;
  status: Status;
}

/** Carries out checked steps, and stops at the first that fails. `confirm` may refuse one that drops secrets. */
export async function applyPlan(
  context: ManifestContext,
  steps: PlannedStep[],
  confirm: (step: Step) => void,
): Promise<Applied[]> {
  const items: Applied[] = [];
  try {
    for (const step of steps) {
      const { source, section, name } = step;
      const hasChanged = items.some(({ status }) => status !== "unchanged");
      const status = source
        ? await atPath(source.path, () =>
            retryIfStale(async (attempt) => {
              // Plan again if anything changed: new processes now have keys, or someone else wrote in between.
              const rows = attempt > 1 ? ((await section.list(context)) ?? []) : source.rows;
              const fresh = hasChanged || attempt > 1 ? await section.plan(context, source.entry, rows) : step;
              confirm(fresh);
              return send(context, fresh);
            }),
          )
        : await send(context, step);
      if (section.key === "processes") context.processes.forget();
      items.push({ kind: section.noun, name, status });
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const advice = "Data lists what was done before that. Correct the cause and apply the file again to finish.";
    throw new Failure(error.code, error.message, {
      ...error.details,
      instructions: `${error.details.instructions ?? ""} ${advice}`.trim(),
      data: { items },
    });
  }
  return items;
}

async function send({ warn }: ManifestContext, { name, status, write }: Step): Promise<Status> {
  if (status === "unchanged") return status;
  const { warnings = [] } = ((await write.send()) ?? {}) as { warnings?: string[] };
  for (const warning of warnings) warn(`${name}: ${warning}`);
  return status;
}

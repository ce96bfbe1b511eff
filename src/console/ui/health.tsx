import type { VNode } from "preact";
import type { Health, HealthState } from "../../api/health.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { Code } from "./code.tsx";
import { Status, Time, type Tone } from "./labels.tsx";
import { Remedy } from "./remedy.tsx";
import { Notice } from "./states.tsx";

const labels: Record<HealthState, { tone: Tone; title: string }> = {
  ready: { tone: "good", title: "Ready" },
  unchecked: { tone: "idle", title: "Unchecked" },
  failing: { tone: "bad", title: "Failing" },
  "needs-sign-in": { tone: "warn", title: "Needs sign-in" },
  changed: { tone: "warn", title: "Changed" },
  inactive: { tone: "idle", title: "Inactive" },
};

export function healthTitle({ health = "unchecked" }: Partial<Health>): string {
  return labels[health].title;
}

export function HealthStatus({ of: { health = "unchecked", healthCause } }: { of: Partial<Health> }): VNode {
  return (
    <span title={healthCause}>
      <Status tone={labels[health].tone}>{labels[health].title}</Status>
    </span>
  );
}

/** Says what is wrong, since when, and how to fix it. Renders nothing unless something is wrong. */
export function HealthNotice({ of, stderr }: { of: Partial<Health>; stderr?: string }): VNode | null {
  const { health = "unchecked", healthCause = "", healthSince, healthAdvice, healthAction } = of;
  const { tone, title } = labels[health];
  if (tone !== "bad" && tone !== "warn") return null;
  const failure = new Failure("upstream_failed", healthCause, { action: healthAction, instructions: healthAdvice });
  return (
    <Notice tone={tone}>
      <strong>
        {healthSince ? (
          <>
            {title} since <Time at={healthSince} isExact />
          </>
        ) : (
          title
        )}
      </strong>
      <p>{healthCause}</p>
      {stderr && <Code text={stderr} what="stderr" isLog />}
      <Remedy failure={failure} />
    </Notice>
  );
}

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CallBucket } from "../../api/routes/gateway.ts";
import { counted, duration } from "../ui/format.ts";
import { axisTop, type Period, totalOf } from "./timeline.ts";

/** Calls and errors as bars, and latency as a line. The figures above are those of the bucket under the pointer. */
export function Chart({ period, buckets }: { period: Period; buckets: CallBucket[] }): VNode {
  const [pointed, setPointed] = useState<number>();
  const bucket = buckets[pointed ?? -1];
  const total = totalOf(buckets);
  const { calls, errors, meanMs, maxMs } = bucket ?? total;
  const mostCalls = axisTop(Math.max(...buckets.map((one) => one.calls)));
  const slowest = axisTop(Math.max(...buckets.map((one) => one.meanMs)));
  const point = ({ currentTarget, clientX }: PointerEvent): void => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    setPointed(Math.floor(((clientX - left) / width) * buckets.length));
  };
  const latency = buckets.map((one, x) => (one.calls ? `${x + 0.5} ${100 - (100 * one.meanMs) / slowest}` : undefined));
  // The line breaks where there were no calls, and dots show the buckets that stand alone.
  const line = latency.map((spot, x) => (spot ? `${latency[x - 1] ? "L" : "M"}${spot}` : "")).join("");
  const dots = latency.map((spot, x) => (spot && !latency[x - 1] && !latency[x + 1] ? `M${spot}h0` : "")).join("");
  const bar = (kind: "calls" | "errors", one: CallBucket, x: number): VNode => {
    const height = one[kind] && Math.max(1.5, (100 * one[kind]) / mostCalls);
    return <rect class={kind} x={x + 0.12} y={100 - height} width={0.76} height={height} />;
  };
  return (
    <section class="chart" aria-label="Calls over time">
      <div class="figures">
        <Figure kind="calls" name="Calls" value={calls.toLocaleString()} />
        <Figure kind="errors" name="Errors" value={errors.toLocaleString()} />
        <Figure kind="latency" name="Mean latency" value={calls ? duration(meanMs) : "–"} />
        <Figure name="Slowest" value={calls ? duration(maxMs) : "–"} />
        <span class="muted">{bucket ? timeLabel(period, bucket) : `Past ${period.title.toLowerCase()}`}</span>
      </div>
      <div class="scale">
        <span>{counted(mostCalls, "call")}</span>
        <span>{duration(slowest)}</span>
      </div>
      <svg
        viewBox={`0 0 ${buckets.length} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${counted(total.calls, "call")} and ${counted(total.errors, "error")}, by ${period.bucket}`}
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        {bucket && <rect class="pointed" x={pointed} width={1} height={100} />}
        {buckets.map((one, x) => (
          <g key={one.start}>
            {bar("calls", one, x)}
            {bar("errors", one, x)}
          </g>
        ))}
        <path class="latency" d={line} />
        <path class="latency dots" d={dots} />
      </svg>
      <div class="scale">
        {[buckets[0], buckets[buckets.length >> 1]].map(
          (one) => one && <span key={one.start}>{timeLabel(period, one)}</span>,
        )}
        <span>now</span>
      </div>
    </section>
  );
}

function Figure({ kind, name, value }: { kind?: string; name: string; value: string }): VNode {
  return (
    <p>
      <span class={kind ? `key ${kind}` : "muted"}>{name}</span>
      <strong>{value}</strong>
    </p>
  );
}

function timeLabel({ bucket }: Period, { start }: CallBucket): string {
  const formats = {
    minute: { hour: "numeric", minute: "2-digit" },
    hour: { weekday: "short", hour: "numeric", minute: "2-digit" },
    day: { month: "short", day: "numeric" },
  } as const;
  return new Date(start).toLocaleString(undefined, formats[bucket]);
}

import type { CallBucket } from "../../api/routes/gateway.ts";

export interface Period {
  title: string;
  bucket: "minute" | "hour" | "day";
  count: number;
}

const bucketMs = { minute: 60_000, hour: 3_600_000 };

export const periods = {
  hour: { title: "Hour", bucket: "minute", count: 60 },
  day: { title: "Day", bucket: "hour", count: 24 },
  week: { title: "Week", bucket: "hour", count: 168 },
  month: { title: "Month", bucket: "day", count: 30 },
} satisfies Record<string, Period>;

/** Where the period's first bucket starts. Its last holds the present. */
export function startOf({ bucket, count }: Period, now: number): number {
  const last = bucket === "day" ? new Date(now).setHours(0, 0, 0, 0) : now - (now % bucketMs[bucket]);
  return stepped(last, bucket, 1 - count);
}

/** Every bucket of the period, since the hub leaves out those with no calls. */
export function timeline(period: Period, start: number, busy: CallBucket[]): CallBucket[] {
  const byStart = new Map(busy.map((bucket) => [Date.parse(bucket.start), bucket]));
  return Array.from({ length: period.count }, (_, index) => {
    const time = stepped(start, period.bucket, index);
    return byStart.get(time) ?? { start: new Date(time).toISOString(), calls: 0, errors: 0, meanMs: 0, maxMs: 0 };
  });
}

/** Days are the user's own, from midnight to midnight, and not all have 24 hours. */
function stepped(time: number, bucket: Period["bucket"], steps: number): number {
  if (bucket !== "day") return time + steps * bucketMs[bucket];
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + steps).getTime();
}

export function totalOf(buckets: CallBucket[]): Omit<CallBucket, "start"> {
  const sum = (part: (bucket: CallBucket) => number): number => buckets.reduce((all, one) => all + part(one), 0);
  const calls = sum((bucket) => bucket.calls);
  return {
    calls,
    errors: sum((bucket) => bucket.errors),
    meanMs: calls && sum((bucket) => bucket.meanMs * bucket.calls) / calls,
    maxMs: Math.max(0, ...buckets.map((bucket) => bucket.maxMs)),
  };
}

/** The round number at the top of an axis: 1, 2 or 5, and zeros. */
export function axisTop(largest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, largest)));
  return unit * ([1, 2, 5].find((factor) => factor * unit >= largest) ?? 10);
}

import { expect, test } from "bun:test";
import { axisTop, periods, startOf, timeline, totalOf } from "../../src/console/calls/timeline.ts";

const busy = [
  { start: "2026-03-01T09:00:00.000Z", calls: 3, errors: 1, meanMs: 10, maxMs: 20 },
  { start: "2026-03-01T12:00:00.000Z", calls: 1, errors: 0, meanMs: 50, maxMs: 50 },
];

test("a day has 24 buckets, quiet ones included, and the last holds the present", () => {
  const buckets = timeline(periods.day, startOf(periods.day, Date.parse("2026-03-01T12:30:00Z")), busy);
  expect(buckets).toHaveLength(24);
  expect(buckets.slice(-4).map(({ calls }) => calls)).toEqual([3, 0, 0, 1]);
});

test("the mean latency weighs each call the same", () => {
  expect(totalOf(busy)).toEqual({ calls: 4, errors: 1, meanMs: 20, maxMs: 50 });
});

test("an axis ends at a round number", () => {
  expect([0, 0.4, 1, 3, 10, 11, 501].map(axisTop)).toEqual([1, 1, 1, 5, 10, 20, 1000]);
});

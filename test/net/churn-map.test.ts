import { expect, test } from "bun:test";
import fc from "fast-check";
import { ChurnMap } from "../../src/net/churn-map.ts";

test("a ChurnMap holds what a Map would, in its order, across renewals", () => {
  const changes = fc.array(fc.tuple(fc.boolean(), fc.nat(40)), { minLength: 1000, maxLength: 1500 });
  const property = fc.property(changes, (steps) => {
    const [churned, plain] = [new ChurnMap<number, number>(), new Map<number, number>()];
    for (const [index, [adds, key]] of steps.entries()) {
      for (const map of [churned, plain]) adds ? map.set(key, index) : map.delete(key);
    }
    expect([...churned]).toEqual([...plain]);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

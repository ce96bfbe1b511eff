import { afterEach, beforeEach, expect, setSystemTime, test } from "bun:test";
import { Allowances, refillMs } from "../../../src/hub/gateway/health/allowance.ts";

beforeEach(() => setSystemTime(new Date("2030-01-01")));
afterEach(() => setSystemTime());

const skip = (ms) => setSystemTime(Date.now() + ms);

function spendAll(allowances, key) {
  let times = 0;
  for (; times < 100 && !allowances.isSpent(key); times++) allowances.spend(key);
  return times;
}

test("each key has ten at once, then one each refill, and never saves up more than ten", () => {
  const allowances = new Allowances();
  expect([spendAll(allowances, "a"), spendAll(allowances, "b")]).toEqual([10, 10]);
  skip(refillMs - 1);
  expect(spendAll(allowances, "a")).toBe(0);
  skip(1);
  expect(spendAll(allowances, "a")).toBe(1);
  skip(50 * refillMs);
  expect(spendAll(allowances, "a")).toBe(10);
});

test("keys that have refilled are forgotten, and one that is still in use is not", () => {
  const allowances = new Allowances();
  spendAll(allowances, "busy");
  for (let user = 0; user < 100; user++) allowances.spend(`user ${user}`);
  skip(refillMs);
  allowances.spend("busy");
  expect(allowances.size).toBe(1);
  expect(allowances.isSpent("busy")).toBe(true);
});

import { expect, test } from "bun:test";
import { Pace, soon } from "../../src/children/turns.ts";

test.each([1, 8, 25])("a stream whose pieces take %d ms each is soon made to wait", (ms) => {
  const pace = new Pace();
  const spent = [1, 2, 3].map(() => {
    const since = performance.now();
    Bun.sleepSync(ms);
    return pace.isSpent(since);
  });
  expect(spent).toContain(true);
});

test("thousands of small tasks are spread over turns, and each runs once, in order", async () => {
  const done: number[] = [];
  const tasks = Array.from({ length: 1000 }, (_, index) => () => void done.push(index));
  for (const task of [...tasks, tasks[999]]) soon(task);
  expect(done.length).toBeLessThan(500);
  for (let turn = 0; turn < 10; turn++) await new Promise(setImmediate);
  expect(done).toEqual([...tasks.keys()]);
});

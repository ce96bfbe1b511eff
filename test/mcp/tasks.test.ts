import { afterEach, expect, setSystemTime, test } from "bun:test";
import { ownCall } from "../../src/mcp/call.ts";
import { Json } from "../../src/mcp/json.ts";
import { OpenTasks } from "../../src/mcp/upstream/tasks.ts";

afterEach(() => setSystemTime());

const follow = (tasks: OpenTasks, method: string, params: object, result: object) =>
  tasks.follow(ownCall(method, Json.of(params)), Promise.resolve({ result: Json.of(result) }));
const working = { taskId: "a", status: "working" };

test.each(["completed", "failed", "cancelled"])("a modern task is open until a poll finds it %s", async (status) => {
  const tasks = new OpenTasks();
  await follow(tasks, "tools/call", {}, { resultType: "task", ...working, ttlMs: null });
  await follow(tasks, "tasks/get", { taskId: "a" }, { ...working, status: "input_required" });
  expect(tasks.isEmpty).toBe(false);
  await follow(tasks, "tasks/get", { taskId: "a" }, { ...working, status });
  expect(tasks.isEmpty).toBe(true);
});

test("a task that nobody polls is given up after its ttl, and a tool's own output is no task", async () => {
  const tasks = new OpenTasks();
  await follow(tasks, "tools/call", {}, { task: working, structuredContent: working });
  expect(tasks.isEmpty).toBe(true);
  await follow(tasks, "tools/call", { task: {} }, { task: { ...working, ttl: 60_000 } });
  expect(tasks.isEmpty).toBe(false);
  setSystemTime(Date.now() + 60_001);
  expect(tasks.isEmpty).toBe(true);
});

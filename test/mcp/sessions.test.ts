import { expect, test } from "bun:test";
import { Sessions } from "../../src/mcp/downstream/sessions.ts";
import { Json } from "../../src/mcp/json.ts";
import { plenty } from "../support/shares.ts";

const access: any = { user: "ana", owner: "ana" };
const minute = 60_000;

function idleFor(minutes: number[]) {
  const sessions = new Sessions({
    prefix: "",
    maxSessions: () => minutes.length,
    bytes: plenty(),
    idleMs: () => 10 * minute,
    ended() {},
  });
  const open = () => sessions.open(access, Json.empty);
  const opened = minutes.map((idle) => Object.assign(open(), { lastUsed: Date.now() - idle * minute }));
  return { sessions, open, alive: () => opened.map(({ id }) => sessions.find(id, access) !== undefined) };
}

test("at the limit only the longest idle session makes room, and never one that was used lately", () => {
  const { open, alive } = idleFor([20, 30, 5]);
  open();
  expect(alive()).toEqual([true, false, true]);
  open();
  expect(open).toThrow("limit of 3 MCP sessions");
  expect(alive()).toEqual([false, false, true]);
});

test("a session ends after a day unused", () => {
  const { sessions, alive } = idleFor([23 * 60, 25 * 60]);
  sessions.expire();
  expect(alive()).toEqual([true, false]);
});

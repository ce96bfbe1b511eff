import { expect, test } from "bun:test";
import { Machine } from "../support/uip.ts";

test("the executable carries the scripts of its threads", async () => {
  await using machine = await Machine.withHub();
  await machine.data("hub calls list");
  const schema = JSON.stringify({ type: "object", properties: { name: { pattern: "^(?!-)([a-z0-9]+-?)+$" } } });
  await machine.data(`or processes create Greet --command /bin/cat --input-schema '${schema}'`);
  const { stdout } = await machine.run(`or jobs start Greet --input-arguments '{"name":"${"a".repeat(50)}!"}'`);
  expect(stdout).toContain("name: must match the pattern");
});

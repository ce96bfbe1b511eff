import { expect, test } from "bun:test";
import { join } from "node:path";
import { examplesIn, Reader } from "../support/manual.ts";

const page = (path: string) => Bun.file(join(import.meta.dir, "../..", path)).text();

test("the example of every server type works", async () => {
  await using reader = new Reader();
  await reader.serve();
  let printed = "";
  for (const example of examplesIn(await page("docs/server-types.md"))) {
    if (example.startsWith("uip agenthub mcp host")) await reader.start(example.slice("uip ".length));
    else printed += await reader.follow(example);
  }
  expect(printed.match(/Echo: hello/g)).toHaveLength(3);
  expect(printed.match(/"TEXT": "HELLO"/g)).toHaveLength(2);
  expect(printed).toContain('{\\"pet\\":\\"7\\"}');
}, 60_000);

test("a teammate is added as the security page says", async () => {
  await using reader = new Reader();
  await reader.data("login --local");
  expect(await reader.follow(examplesIn(await page("docs/security.md")).join(""))).toContain('"token": "uip_');
});

import { expect, test } from "bun:test";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { migrations } from "../../src/hub/store/migrate.ts";
import { connectCaller } from "../support/caller.ts";
import { Machine } from "../support/uip.ts";

// Each folder holds a $UIP_HOME as a release left it, and what that release's commands printed. Never remake one.
const homes = join(import.meta.dir, "../fixtures/homes");
const formats = readdirSync(homes).sort();

test("every format has a home", () => {
  expect(formats).toEqual(migrations.map((_, index) => `format-${index + 1}`).sort());
});

test.each(formats)("a home of %s opens whole", async (format) => {
  await using machine = new Machine();
  cpSync(join(homes, format, "home"), machine.home, { recursive: true });
  const { token, reads } = await Bun.file(join(homes, format, "expected.json")).json();
  for (const [command, data] of Object.entries<object>(reads))
    expect(await machine.data(command), command).toMatchObject(data);

  await machine.serve();
  await using ana = await connectCaller((await machine.data("agenthub mcp get scripts")).mcpUrl, token);
  expect((await ana.call("reveal")).content[0].text).toBe("kept-secret kept-password kept-variable");
});

import { dirname } from "node:path";
import { NpmRegistry } from "../../fixtures/npm-registry.ts";
import { machineWith } from "../../support/packages.ts";
import { compare, interleave } from "../measure.ts";
import { timeOfUip } from "./commands.ts";

const name = "@modelcontextprotocol/server-memory";

/** With no hub serving, each call starts the server, and so is a first call. */
export async function packages() {
  await using registry = new NpmRegistry();
  await using machine = await machineWith(registry);
  await machine.write(".npmrc", `${registry.npmrc}audit=false\nupdate-notifier=false\n`);
  await machine.data(`agenthub mcp add ${name} --name added`);
  const env = { PATH: `${dirname(Bun.which("npx")!)}:/usr/bin:/bin` };
  await machine.data(`agenthub mcp create command --name npx --command npx --arg -y --arg ${name}`, { env });
  const firstCall = (slug: string) => timeOfUip(machine, `agenthub mcp call ${slug} read_graph`, "entities");
  // Fills npx's cache.
  await firstCall("npx")();
  const { added, npx } = await interleave(10, { added: firstCall("added"), npx: firstCall("npx") });
  return [compare("First call of an added package", "ms", added, ["`npx -y`, warm cache", npx], { atMost: 0.5 })];
}

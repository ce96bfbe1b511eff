import { expect, test } from "bun:test";
import { join } from "node:path";

const root = join(import.meta.dir, "../../..");
const isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
const canIsolate = !!Bun.which("unshare") && Bun.spawnSync([...isolated, "true"]).success;

test.if(canIsolate || !!process.env.CI).each([
  ["2025-11-25", 18],
  ["2026-07-28", 32],
])("the hub passes the client scenarios of %s, all %d, and that of client credentials", async (revision, count) => {
  const requirements = Bun.file(join(root, `node_modules/conformance-2026/requirements/${revision}.yaml`));
  const { client: required } = Bun.YAML.parse(await requirements.text());
  expect(required).toHaveLength(count);

  const runner = [process.execPath, join(root, "test/fixtures/conformance-client.ts"), revision];
  const child = Bun.spawn([...isolated, ...runner], { env: { PATH: process.env.PATH }, stderr: "pipe" });
  const [report, errors] = await Promise.all([child.stdout.text(), child.stderr.text()]);
  // A scenario with a warning is marked as failed too.
  const passed = [...Bun.stripANSI(report).matchAll(/^✓ (\S+): [1-9]\d* passed/gm)].map(([, name]) => name);
  const failed = [...required, "auth/client-credentials-basic"].filter((name) => !passed.includes(name));
  expect(failed, report + errors).toEqual([]);
});

import { expect, test } from "bun:test";
import { join } from "node:path";

const root = join(import.meta.dir, "../../..");
const isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
const canIsolate = !!Bun.which("unshare") && Bun.spawnSync([...isolated, "true"]).success;

/** The hub must refuse to go on in these. The last one's server answers no tool call. */
const endInRefusal = [
  "auth/iss-normalized",
  "auth/iss-supported-missing",
  "auth/iss-unexpected",
  "auth/iss-wrong-issuer",
  "auth/metadata-issuer-mismatch",
  "auth/resource-mismatch",
  "auth/scope-retry-limit",
  "json-schema-ref-no-deref",
];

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
  const scenarios = [...required, "auth/client-credentials-basic"];
  const failed = scenarios.filter((name) => !passed.includes(name));
  expect(failed, report + errors).toEqual([]);
  // The suite does not mind a client that gives up, so check that only those did that should.
  const gaveUp = [...Bun.stripANSI(errors).matchAll(/^(\S+): /gm)].map(([, name]) => name);
  expect(gaveUp.filter((name) => scenarios.includes(name)).sort(), errors).toEqual(
    endInRefusal.filter((name) => scenarios.includes(name)),
  );
});

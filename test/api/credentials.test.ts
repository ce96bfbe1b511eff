import { expect, test } from "bun:test";
import { droppedReferences } from "../../src/api/asset-references.ts";
import { valuesToScrub } from "../../src/api/secret-values.ts";
import { maskSecrets, restoreSecrets } from "../../src/api/secrets.ts";

const random = "a1B2".repeat(9);
const github = `ghp_${random}`;
const twice = JSON.stringify(JSON.stringify({ searchApiKey: random, size: "2" }));

test.each([
  [github, "****"],
  [`sk-ant-api03-${random}`, "****"],
  [`curl -u me:${github} x`, "****"],
  [`-----BEGIN RSA PRIVATE ${"KEY"}-----\n${random}\n-----END`, "****"],
  [twice, "****"],
  ['{"db":"postgres://ana:pw@db.test/x"}', "****"],
  [`https://hooks.slack.com/services/T0/B0/${random}`, "https://hooks.slack.com/services/****"],
  [`https://mcp.zapier.com/api/mcp/s/${random}/mcp`, "https://mcp.zapier.com/api/mcp/s/****/mcp"],
  [`https://${github}@git.test/a.git`, "https://****@git.test/a.git"],
  [`https://${github}:x@git.test/a.git`, "https://****:****@git.test/a.git"],
  [`https://a.test/${github}/sse?t=${github}&page=2`, "https://a.test/****/sse?t=****&page=2"],
  ...["task-management-for-everyone-today", "sk-learn-server-of-the-team", "npm_config_cache", random].map((same) => [
    same,
    same,
  ]),
])("%s reads back as %s under any name, and is restored", (value, shown) => {
  const settingsWith = (text: string) => ({
    environmentVariables: { FORGE: text },
    arguments: ["--with", text, `--also=${text}`, "run", text],
  });
  const stored = settingsWith(value);
  expect(maskSecrets(stored)).toEqual(settingsWith(shown));
  expect(restoreSecrets(maskSecrets(stored), stored)).toEqual(stored);
});

test("a value that only has a secret-sounding name is not scrubbed from results, and a secret inside another is", () => {
  const scrubbed = (environmentVariables: Record<string, string>) => valuesToScrub({ environmentVariables });
  expect(
    scrubbed({
      KEY_FILE: "/etc/service/private",
      SSH_KEY: "/home/ana/.ssh/id_ed25519",
      AUTH_URL: "https://login.test/oauth/authorize",
      GIT_AUTHOR_EMAIL: "ana.maria@example.test",
    }),
  ).toEqual([]);
  expect(scrubbed({ AWS_SECRET: `/${random}` })).toEqual([`/${random}`]);
  expect(scrubbed({ AUTH_URL: "https://login.test/?key=a%2Fb" })).toEqual(["a%2Fb", "a/b"]);
  for (const value of [twice, `Server=db;Password=${random}`]) expect(scrubbed({ CONFIG: value })).toContain(random);
});

test("a reference counts as dropped unless it is kept, moved or replaced", () => {
  const before = {
    environmentVariables: { GONE: "%ASSETS/A%", MOVED: "%ASSETS/B%", REPLACED: "%ASSETS/C%", EMPTIED: "%ASSETS/D%" },
    arguments: ["--one", "%ASSETS/E%", "--two=%ASSETS/F%", "%ASSETS/G%"],
  };
  const after = { environmentVariables: { TO: "%ASSETS/b%", REPLACED: "x", EMPTIED: "" }, arguments: ["--one=x"] };
  expect(droppedReferences(before, after)).toEqual([
    "GONE=%ASSETS/A%",
    "EMPTIED=%ASSETS/D%",
    "--two=%ASSETS/F%",
    "%ASSETS/G%",
  ]);
});

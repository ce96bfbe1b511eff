import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { referencedAssets, refuseEmbeddedReferences, resolveReferences } from "../../src/api/asset-references.ts";
import { droppedSecrets, isSecretName, maskSecrets, movesOrigin, restoreSecrets } from "../../src/api/secrets.ts";

test("a name suggests a secret by its words", () => {
  const secret = [
    "X-Api-Key",
    "Authorization",
    "DB_PASSWORD",
    "pwd",
    "SENTRY_DSN",
    "GITHUB_PAT",
    "githubPat",
    "--pat",
    "Cookie",
  ];
  expect(secret.filter((name) => !isSecretName(name))).toEqual([]);
  expect(["PATH", "PATTERN", "--compat", "Accept", "REGION"].filter(isSecretName)).toEqual([]);
});

describe("masking", () => {
  test.each([
    ["--token=s", "--token=****"],
    ["--api-key s --port 80", "--api-key **** --port 80"],
    ["--no-auth --port 80", "--no-auth --port 80"],
    ["run -e GITHUB_TOKEN=s token-server:latest", "run -e GITHUB_TOKEN=**** token-server:latest"],
    ["run -e GITHUB_TOKEN ghcr.io/a/b", "run -e GITHUB_TOKEN ghcr.io/a/b"],
    ["--env=API_KEY=s", "--env=API_KEY=****"],
    ["--header Authorization:s", "--header Authorization:****"],
    ["postgres://ana:p@ss@db/x?sslmode=require", "postgres://ana:****@db/x?sslmode=require"],
    ["postgres://ana:p/s#s@db/x", "postgres://ana:****@db/x"],
    ["http://host:8080/@scope/x", "http://host:8080/@scope/x"],
    ["--url=https://a.test/?api_key=s&page=2", "--url=https://a.test/?api_key=****&page=2"],
    ["--token=%ASSETS/T% --key %ASSETS/K%", "--token=%ASSETS/T% --key %ASSETS/K%"],
  ])("the arguments %s read back as %s", (given, shown) => {
    expect(maskSecrets({ arguments: given.split(" ") }).arguments.join(" ")).toBe(shown);
  });

  test("a URL's password is masked whatever the variable is called", () => {
    const settings = {
      environmentVariables: { DATABASE_URL: "mysql://root:s@db:3306/x", CACHE: "redis://:s@cache", LANG: "C" },
    };
    expect(maskSecrets(settings).environmentVariables).toEqual({
      DATABASE_URL: "mysql://root:****@db:3306/x",
      CACHE: "redis://:****@cache",
      LANG: "C",
    });
  });

  test("settings that are read and written back are unchanged, and show no secret on the way", () => {
    const secret = fc.stringMatching(/^S3CRET[a-z0-9=:@!$]{0,12}$/);
    const argument = fc.oneof(
      fc.constantFrom(["-y"], ["--port", "80"]),
      secret.map((value) => ["--token", value]),
      secret.map((value) => [`--password=${value}`]),
      secret.map((value) => ["-H", `X-Api-Key: ${value}`]),
      secret.map((value) => [`https://u:${value}@a.test/?key=${value}`]),
    );
    fc.assert(
      fc.property(fc.array(argument), secret, (args, value) => {
        const stored = { arguments: args.flat(), headers: { "X-Token": value, Accept: "*/*" } };
        expect(JSON.stringify(maskSecrets(stored))).not.toContain("S3CRET");
        expect(restoreSecrets(maskSecrets(stored), stored)).toEqual(stored);
      }),
      { seed: 2, numRuns: 500 },
    );
  });
});

describe("a mask that is written back", () => {
  const stored = { uri: "https://a.test/v1?token=s", headers: { "X-Key": "k" } };

  test("keeps its secret when the rest of the URL changes", () => {
    expect(restoreSecrets({ uri: "https://a.test/v2?token=****" }, stored).uri).toBe("https://a.test/v2?token=s");
  });

  test.each([
    [{ uri: "https://b.test/v1?token=****" }],
    [{ headers: { "X-Other-Key": "****" } }],
    [{ headers: { Echo: "****" } }],
  ])("does not move a secret to %j", (given) =>
    expect(() => restoreSecrets(given, stored)).toThrow("no stored secret"),
  );
});

test("a secret counts as dropped unless it is kept, replaced or moved into an asset", () => {
  const before = { headers: { "A-Key": "****", "B-Key": "****", "C-Key": "****", "D-Key": "****", Accept: "*/*" } };
  const after = { headers: { "A-Key": "****", "B-Key": "new", "C-Key": "%ASSETS/C%" } };
  expect(droppedSecrets(before, after).map(({ place }) => place)).toEqual(["D-Key"]);
});

test("another scheme, host or port is another origin", () => {
  const moves = (uri: string) => movesOrigin({ uri: "https://a.test/x" }, { uri });
  expect(["https://A.test:443/y", "http://a.test/x", "https://a.test:8443/x", "https://b.test/x"].map(moves)).toEqual([
    false,
    true,
    true,
    true,
  ]);
});

describe("asset references", () => {
  test("work as a whole header, variable or argument value", () => {
    const settings = {
      headers: { A: "%ASSETS/One%" },
      environmentVariables: { B: "%assets/Two%" },
      arguments: ["%ASSETS/One%", "--x=%ASSETS/Two%"],
    };
    expect(referencedAssets(settings)).toEqual(["One", "Two"]);
    expect(resolveReferences(settings, (name) => `$&${name}`)).toEqual({
      headers: { A: "$&One" },
      environmentVariables: { B: "$&Two" },
      arguments: ["$&One", "--x=$&Two"],
    });
  });

  test.each([
    [{ headers: { Authorization: "Bearer %ASSETS/T%" } }],
    [{ arguments: ["%ASSETS/A%/x"] }],
    [{ uri: "https://a.test/?k=%ASSETS/K%" }],
  ])("are refused inside %j", (settings) =>
    expect(() => refuseEmbeddedReferences(settings as object)).toThrow("only as the whole value"),
  );
});

test("a value that bundles a secret with other settings is masked whole, and comes back", () => {
  const stored = {
    environmentVariables: {
      HEADERS: '{"Authorization": "Bearer s3cret"}',
      DB: "Server=db; Password=s3cret",
      A: "a=1;b=2",
    },
    arguments: ["--config", '{"apiKey":"s3cret"}', '{"token":"s3cret"}', '--also={"pat":"s3cret"}', '{"size":"2"}'],
  };
  const masked = maskSecrets(stored);
  expect(masked).toEqual({
    environmentVariables: { HEADERS: "****", DB: "****", A: "a=1;b=2" },
    arguments: ["--config", "****", "****", "--also=****", '{"size":"2"}'],
  });
  expect(restoreSecrets(masked, stored)).toEqual(stored);
});

test("emptying a secret drops it", () => {
  const before = { environmentVariables: { API_KEY: "****" } };
  expect(droppedSecrets(before, { environmentVariables: { API_KEY: "" } })).toMatchObject([{ place: "API_KEY" }]);
});

import { expect, test } from "bun:test";
import { nameForUrl, shortName, summaryOf } from "../../src/packages/names.ts";
import { readServerJson } from "../../src/packages/server-json.ts";

const listing = (...packages: object[]) => readServerJson({ name: "com.example/weather", packages });

test("arguments are named or positional, and an image's runtime arguments stay apart from its own", () => {
  const { fill } = listing({
    registryType: "oci",
    identifier: "example/weather",
    version: "1.2.0",
    runtimeArguments: [{ type: "named", name: "-v", value: "{data}:/data", variables: { data: { isRequired: true } } }],
    packageArguments: [
      { type: "named", name: "--units", default: "metric", choices: ["metric", "imperial"] },
      { type: "named", name: "--verbose", format: "boolean" },
      { type: "positional", valueHint: "city", isRepeated: true },
    ],
    environmentVariables: [{ name: "API_KEY", isSecret: true }, { name: "UNSET" }],
  });
  expect(fill({ data: "/srv", city: "Oslo\nRome", verbose: "true", API_KEY: "k" })).toEqual({
    command: "docker",
    arguments: "run -i --rm -e API_KEY -v /srv:/data example/weather:1.2.0 --units metric --verbose Oslo Rome".split(
      " ",
    ),
    environmentVariables: { API_KEY: "k" },
  });
  expect(() => fill({})).toThrow("needs data");
  expect(() => fill({ data: "/srv", units: "si" })).toThrow("one of metric, imperial");
  expect(() => fill({ dta: "/srv" })).toThrow("Did you mean");
});

test("an older file's spelling is read", () => {
  const { origin, inputs } = listing({
    registry_name: "npm",
    name: "weather",
    version: "1.0.0",
    environment_variables: [{ name: "API_KEY", is_required: true, is_secret: true, default: null }],
  });
  expect(origin).toEqual({ spec: "weather@1.0.0" });
  expect(inputs).toMatchObject([{ key: "API_KEY", required: true, sensitive: true }]);
});

test("a package that cannot be run, or checked, is named", () => {
  const overHttp = { registryType: "npm", identifier: "weather", transport: { type: "streamable-http" } };
  expect(() => listing(overHttp)).toThrow("It lists 'npm' over 'streamable-http'");
  expect(() => listing({ registryType: "mcpb", identifier: "weather.mcpb" })).toThrow("no fileSha256");
});

test("a server is named after its package or host", () => {
  const packages = ["@modelcontextprotocol/server-memory", "@playwright/mcp", "chrome-devtools-mcp", "mcp", "db-mcp"];
  expect(packages.map(shortName)).toEqual(["memory", "playwright", "chrome-devtools", "new-server", "db-server"]);
  expect(nameForUrl(new URL("https://mcp.linear.app/mcp"))).toBe("linear");
  expect(summaryOf("\x1b[32mRain\x1b[0m\nand sun\0")).toBe("Rain and sun");
});

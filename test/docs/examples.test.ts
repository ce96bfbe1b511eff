import { expect, test } from "bun:test";
import { join } from "node:path";
import { connectCaller } from "../support/caller.ts";
import { examplesIn, Reader } from "../support/manual.ts";

const page = (path: string) => Bun.file(join(import.meta.dir, "../..", path)).text();

test("the example of every server type works", async () => {
  await using reader = new Reader();
  await reader.serve();
  let printed = "";
  for (const example of examplesIn(await page("docs/reference/server-types.md"))) {
    if (example.startsWith("uip agenthub mcp host")) await reader.start(example.slice("uip ".length));
    else printed += await reader.follow(example);
  }
  expect(printed.match(/Echo: hello/g)).toHaveLength(3);
  expect(printed.match(/"TEXT": "HELLO"/g)).toHaveLength(2);
  expect(printed).toContain('{\\"pet\\":\\"7\\"}');
}, 60_000);

test("a desktop's servers move to one URL as the guide says", async () => {
  await using reader = new Reader();
  const everything = { command: "npx", args: ["-y", "@modelcontextprotocol/server-everything"] };
  await reader.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { everything } }));
  const printed = await reader.follow(examplesIn(await page("docs/reference/one-url.md")).join(""));
  expect(printed).toContain('"name": "everything_get-sum"');
  expect(printed.match(/The sum of 1 and 2 is 3/g)).toHaveLength(2);
}, 60_000);

test("a teammate is added as the security page says", async () => {
  await using reader = new Reader();
  await reader.data("login --local");
  expect(await reader.follow(examplesIn(await page("docs/reference/security.md")).join(""))).toContain(
    '"token": "uip_',
  );
});

test("the README's commands work, with the hub serving as npm start leaves it", async () => {
  await using reader = new Reader();
  const hub = await reader.serve();
  const printed = await reader.follow(examplesIn(await page("README.md")).join(""));
  const envelopes = printed
    .split(/(?<=^})\n/m)
    .filter(Boolean)
    .map((text) => JSON.parse(text));
  const dataOf = (code: string) => envelopes.find(({ Code }) => Code === code).Data;
  expect(dataOf("AgentHubMcpCall").content[0].text).toBe("Echo: hello");
  expect(dataOf("AgentHubMcpGet")).toStartWith(hub.url);
  await using caller = await connectCaller(dataOf("AgentHubMcpGet"), dataOf("HubTokenCreate").token);
  expect(await caller.toolNames()).toContain("echo");
}, 60_000);

import { afterAll, expect, test } from "bun:test";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { serveSdk1 } from "../../fixtures/mcp/sdk1.ts";
import { serveSdk2 } from "../../fixtures/mcp/sdk2.ts";
import { startGateway } from "../../support/gateway.ts";

const gateway = await startGateway();
const sdk1 = await serveSdk1();
const sdk2 = serveSdk2();

afterAll(async () => {
  await gateway[Symbol.asyncDispose]();
  sdk1.stop();
  sdk2.stop();
});

/** The suites cannot send a token. This adds one, and leaves Host and Origin alone. */
async function withToken(target: string) {
  const proxy = createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${gateway.token}` };
    const onward = forward(target, { method: request.method, headers }, (reply) => {
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      reply.on("error", () => response.destroy()).pipe(response);
    });
    response.on("close", () => onward.destroy());
    request.pipe(onward.on("error", () => response.destroy()));
  });
  await new Promise<void>((listening) => proxy.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  return { url, [Symbol.dispose]: () => void proxy.close().closeAllConnections() };
}

/** The names of the scenarios that passed and of those that failed. Bun runs the suites, which need a newer Node. */
async function run(suite: string, url: string, ...flags: string[]) {
  const script = join(import.meta.dir, "../../../node_modules", suite, "dist/index.js");
  const child = Bun.spawn([process.execPath, script, "server", "--url", url, ...flags], {
    cwd: gateway.machine.directory,
    stderr: "ignore",
  });
  const output = Bun.stripANSI(await child.stdout.text());
  const scenarios = (mark: string) => [...output.matchAll(new RegExp(`^${mark} ([\\w-]+): \\d+ passed`, "gm"))];
  return { passed: scenarios("✓").map(([, name]) => name!), failed: scenarios("✗").map(([, name]) => name!) };
}

test.each([
  ["a legacy command", () => gateway.command("sdk1")],
  ["a legacy remote", () => gateway.remote(`${sdk1.origin}/mcp`)],
  ["an HTTP+SSE remote", () => gateway.remote(`${sdk1.origin}/sse`)],
  ["a modern command", () => gateway.command("sdk2")],
  ["a modern remote", () => gateway.remote(sdk2.origin)],
])("%s server passes all 30 scenarios of 2025-11-25 through the gateway", async (_, register) => {
  using proxy = await withToken((await register()).url);
  const { passed, failed } = await run("@modelcontextprotocol/conformance", proxy.url);
  expect(failed).toEqual([]);
  expect(passed).toHaveLength(30);
});

test.each([
  ["command", () => gateway.command("sdk2")],
  ["remote", () => gateway.remote(sdk2.origin)],
])(
  "a %s server passes all 37 required scenarios of 2026-07-28 through the gateway",
  async (_, register) => {
    using proxy = await withToken((await register()).url);
    const { passed, failed } = await run("conformance-2026", proxy.url, "--requirements", "2026-07-28");
    // The suite also runs, without scoring them, scenarios for tools and an extension that the fixture does not have.
    const isRequired = (name: string) => !/^(tasks-|json-schema-)/.test(name);
    expect(failed.filter(isRequired)).toEqual([]);
    expect(passed.filter(isRequired)).toHaveLength(
      37 + ["http-header-validation", "http-custom-header-server-validation"].length,
    );
  },
  60_000,
);

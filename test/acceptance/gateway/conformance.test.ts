import { afterAll, expect, test } from "bun:test";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { serveSdk1 } from "../../fixtures/mcp/sdk1.ts";
import { serveSdk2 } from "../../fixtures/mcp/sdk2.ts";
import { fixture, startGateway } from "../../support/gateway.ts";

const gateway = await startGateway();
const sdk1 = await serveSdk1();
const sdk2 = serveSdk2();

afterAll(async () => {
  await gateway[Symbol.asyncDispose]();
  sdk1.stop();
  sdk2.stop();
});

/**
 * The suites cannot send a token. This adds one, and leaves Host and Origin alone. They also call tools and prompts by
 * fixed names, so for a toolset it puts `prefix` before a name that they send, and takes it off those that are listed.
 */
async function withToken(target: string, prefix = "") {
  const proxy = createServer(async (request, response) => {
    const { "content-length": _, ...given } = request.headers;
    const headers: Record<string, any> = { ...given, authorization: `Bearer ${gateway.token}` };
    let body = await text(request);
    if (/"(tools\/call|prompts\/get|ref\/prompt)"/.test(body)) {
      body = body.replace(/"name":"(?=test_|in_region)/, `$&${prefix}`);
      if (/^(test_|in_region)/.test(headers["mcp-name"])) headers["mcp-name"] = prefix + headers["mcp-name"];
    }
    const onward = forward(target, { method: request.method, headers }, (reply) => {
      const { "content-length": _, ...replied } = reply.headers;
      response.writeHead(reply.statusCode!, replied).flushHeaders();
      reply.on("error", () => response.destroy());
      if (!/"(tools|prompts)\/list"/.test(body)) reply.pipe(response);
      else void text(reply).then((list) => response.end(list.replaceAll(`"name":"${prefix}`, '"name":"')));
    });
    response.on("close", () => onward.destroy());
    onward.on("error", () => response.destroy()).end(body);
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

// The suite also runs, without scoring them, scenarios for tools and an extension that the fixture does not have.
const isRequired = (name: string) => !/^(tasks-|json-schema-)/.test(name);

test.each([
  ["command", () => gateway.command("sdk2")],
  ["remote", () => gateway.remote(sdk2.origin)],
])(
  "a %s server passes all 37 required scenarios of 2026-07-28 through the gateway",
  async (_, register) => {
    using proxy = await withToken((await register()).url);
    const { passed, failed } = await run("conformance-2026", proxy.url, "--requirements", "2026-07-28");
    expect(failed.filter(isRequired)).toEqual([]);
    expect(passed.filter(isRequired)).toHaveLength(
      37 + ["http-header-validation", "http-custom-header-server-validation"].length,
    );
  },
  60_000,
);

/** A toolset of one server, whose slug is short enough that no name is shortened. */
async function toolsetOf(fixtureName: string, slug: string) {
  const { machine } = gateway;
  await machine.data(
    `agenthub mcp create command --name ${slug} --command ${process.execPath} --arg ${fixture(fixtureName)}`,
  );
  await machine.data(`agenthub mcp refresh-tools ${slug} --wait`);
  return withToken((await machine.data(`agenthub toolset create ${slug}-set --include ${slug}`)).mcpUrl, `${slug}_`);
}

test("a legacy server passes all 30 scenarios of 2025-11-25 through a toolset", async () => {
  using proxy = await toolsetOf("sdk1", "old");
  const { passed, failed } = await run("@modelcontextprotocol/conformance", proxy.url);
  expect(failed).toEqual([]);
  expect(passed).toHaveLength(30);
});

test("a modern server passes all 37 required scenarios of 2026-07-28 through a toolset", async () => {
  using proxy = await toolsetOf("sdk2", "new");
  const { passed, failed } = await run("conformance-2026", proxy.url, "--requirements", "2026-07-28");
  expect(failed.filter(isRequired)).toEqual([]);
  expect(passed.filter(isRequired)).toHaveLength(39);
}, 60_000);

import { afterAll, describe, expect, test } from "bun:test";
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { watched } from "../../fixtures/mcp/content.ts";
import { serveSdk1 } from "../../fixtures/mcp/sdk1.ts";
import { serveSdk2 } from "../../fixtures/mcp/sdk2.ts";
import { startGateway } from "../../support/gateway.ts";
import { executable } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const gateway = await startGateway();
const sdk1 = await serveSdk1();
const sdk2 = serveSdk2();

afterAll(async () => {
  await gateway[Symbol.asyncDispose]();
  sdk1.stop();
  sdk2.stop();
});

type Server = { slug: string; url: string };

const info = { name: "tests", version: "1" };
const capabilities = { elicitation: {}, sampling: {} };
const elicited = () => ({ action: "accept" as const, content: { name: "Ana", color: "teal" } });
const sampled = () => ({ role: "assistant" as const, content: { type: "text" as const, text: "Paris" }, model: "m" });
const requestInit = { headers: { authorization: `Bearer ${gateway.token}` } };
const connect = ({ slug }: Server) => ({
  command: executable,
  args: ["agenthub", "mcp", "connect", slug],
  env: gateway.machine.env,
});

async function first(transport: any) {
  const client = new Client1(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, elicited);
  client.setRequestHandler(CreateMessageRequestSchema, sampled);
  await client.connect(transport);
  return {
    client: client as any,
    call: (name: string, args = {}, options = {}) => client.callTool({ name, arguments: args }, undefined, options),
    follow: () => client.subscribeResource({ uri: watched }),
  };
}

async function second(transport: any) {
  const client = new Client2(info, { capabilities, versionNegotiation: { mode: "auto" } });
  client.setRequestHandler("elicitation/create", elicited);
  client.setRequestHandler("sampling/createMessage", sampled);
  await client.connect(transport);
  expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
  return {
    client: client as any,
    call: (name: string, args = {}, options = {}) => client.callTool({ name, arguments: args }, options),
    follow: () => client.listen({ toolsListChanged: true, resourceSubscriptions: [watched] }),
  };
}

const overHttp = [
  ["1.x client", ({ url }: Server) => first(new Http1(new URL(url), { requestInit }))],
  ["2.x client", ({ url }: Server) => second(new Http2(new URL(url), { requestInit }))],
] as const;

const overStdio = [
  ["1.x client on 'mcp connect'", (server: Server) => first(new Stdio1(connect(server)))],
  ["2.x client on 'mcp connect'", (server: Server) => second(new Stdio2(connect(server)))],
] as const;

describe.each([
  ["1.x server on stdio", await gateway.command("sdk1"), [...overHttp, ...overStdio]],
  ["1.x server on Streamable HTTP", await gateway.remote(`${sdk1.origin}/mcp`), overHttp],
  ["1.x server on HTTP+SSE", await gateway.remote(`${sdk1.origin}/sse`), overHttp],
  ["2.x server on stdio", await gateway.command("sdk2"), overHttp],
  ["2.x server on HTTP", await gateway.remote(sdk2.origin), [...overHttp, ...overStdio]],
])("a %s", (_, server, clients) => {
  test.each(clients as any)("serves every feature to a %s", async (_, open: any) => {
    const { client, call, follow } = await open(server);
    await using _closing = { [Symbol.asyncDispose]: () => client.close() };
    const heard: string[] = [];
    client.fallbackNotificationHandler = async ({ method }: any) => heard.push(method);
    const text = async (name: string, args?: object) => (await call(name, args)).content[0].text;

    expect(client.getServerVersion().name).toStartWith("sdk");
    expect(client.getInstructions()).toBe("Try everything.");
    expect((await client.listTools()).tools.map((tool: any) => tool.name)).toContain("in_region");
    expect(await text("in_region", { region: " Zürich" })).toBe('{"region":" Zürich"}');
    expect(await text("test_input_required_result_multi_round")).toMatch(/step1.*Ana.*step2.*teal/);
    expect(await text("test_input_required_result_sampling")).toContain("Paris");
    expect((await client.getPrompt({ name: "test_input_required_result_prompt" })).messages[0].content.text).toContain(
      "Ana",
    );
    expect((await client.readResource({ uri: "test://static-text" })).contents[0].text).toBe("Some text.");

    const progress: number[] = [];
    await call("test_tool_with_progress", {}, { onprogress: (step: any) => progress.push(step.progress) });
    // The SDKs may drop a notification that arrives in one read with the reply.
    expect([0, 50, 100]).toEqual(expect.arrayContaining(progress));
    expect(progress[0]).toBe(0);

    await follow();
    await until(async () => {
      await call("test_trigger_resource_change");
      await call("test_trigger_tool_change");
      return heard.includes("notifications/resources/updated") && heard.includes("notifications/tools/list_changed");
    });
  });
});

import { afterAll, beforeAll, expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { threeToolsFlags } from "../../fixtures/three-tools.ts";
import { RawClient, startGateway } from "../../support/gateway.ts";
import { until } from "../../support/until.ts";

let gateway: Awaited<ReturnType<typeof startGateway>>;
beforeAll(async () => {
  gateway = await startGateway();
});
afterAll(() => gateway[Symbol.asyncDispose]());

const tools = (words: string) => gateway.machine.data(`agenthub mcp-tools ${words}`);
const listed = async (client) => (await client.request("tools/list")).result.tools.map(({ name }) => name);
const call = async (client, name) => (await client.request("tools/call", { name, arguments: {} })).result;

test("a tool disabled before the first listing stays off through a refresh, an update and a move", async () => {
  const { machine, token } = gateway;
  const { mcpUrl } = await machine.data(`agenthub mcp create command --name three ${threeToolsFlags}`);
  await tools("disable --mcp three --name two");
  await machine.data("agenthub mcp refresh-tools three --wait");
  await machine.data("agenthub mcp update three --description Changed");
  for (const client of [await RawClient.legacy(mcpUrl, token), RawClient.modern(mcpUrl, token)]) {
    expect(await listed(client)).toEqual(["one", "three"]);
    expect(await call(client, "two")).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("'two' is disabled") }],
    });
    expect((await call(client, "one")).content[0].text).toBe("one");
  }
  expect((await machine.data("hub calls list --outcome refused")).items).toMatchObject(
    Array(2).fill({ tool: "two", verdicts: [{ rule: "disabled", verdict: "denied" }] }),
  );
  expect((await tools("list --mcp three")).items.map(({ enabled }) => enabled)).toEqual([true, false, true]);
  const typo = await machine.run("agenthub mcp-tools disable --mcp three --name thre");
  expect(typo.envelope.Message).toContain("Did you mean 'three'?");

  await machine.data("or folders create Copy");
  const move = async () => {
    await machine.write("manifest.json", JSON.stringify(await machine.data("agenthub export")));
    await machine.data("agenthub apply --file manifest.json --folder-path Copy");
    return (await machine.data("agenthub mcp get three --folder-path Copy")).toolFilter;
  };
  expect(await move()).toEqual({ deny: ["two"] });
  await tools("enable --mcp three --name two");
  expect(await move()).toEqual({ deny: [] });
});

test("an allow list keeps later tools off, and listening clients hear of a change", async () => {
  await using upstream = startChangingServer([{ name: "read" }, { name: "write" }]);
  const { slug, url } = await gateway.remote(upstream.url);
  const legacy = await RawClient.legacy(url, gateway.token);
  const modern = RawClient.modern(url, gateway.token);
  expect(legacy.greeting.result.capabilities.tools.listChanged).toBe(true);
  const streams = [await legacy.listen(), await modern.listen({ toolsListChanged: true })];

  await tools(`disable --mcp ${slug} --name '*'`);
  for (const { heard } of streams) {
    await until(() => heard.some(({ method }) => method === "notifications/tools/list_changed"));
  }
  await tools(`enable --mcp ${slug} --name read`);
  upstream.tools.push({ name: "erase" });
  await gateway.machine.data(`agenthub mcp refresh-tools ${slug}`);
  expect(await listed(legacy)).toEqual(["read"]);
  expect(await call(modern, "erase")).toMatchObject({ isError: true, resultType: "complete" });
});

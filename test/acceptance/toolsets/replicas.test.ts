import { expect, test } from "bun:test";
import { startCluster } from "../../support/cluster.ts";
import { fixture, RawClient, said } from "../../support/gateway.ts";
import { withPostgres } from "../../support/hubs.ts";
import { until } from "../../support/until.ts";

withPostgres("Toolsets on replicas", (postgres) => {
  test("any replica lists, searches, reaches the one child, continues an elicitation and announces a change", async () => {
    await using cluster = await startCluster(await postgres().createDatabase(), 2);
    const { admin, token } = cluster;
    const add = async (slug: string, name: string) => {
      const { mcpUrl } = await admin.data(
        `agenthub mcp create command --name ${slug} --command ${process.execPath} --arg ${fixture(name)}`,
      );
      await admin.data(`agenthub mcp refresh-tools ${slug} --wait`);
      return mcpUrl;
    };
    const direct = RawClient.modern(await add("rough", "rough"), token);
    const { mcpUrl } = await admin.data("agenthub toolset create all");
    const modern = RawClient.modern(mcpUrl, token, { elicitation: {} });
    const legacy = await RawClient.legacy(mcpUrl.replace(/\/all$/, ""), token);
    const streams = [await legacy.listen(), await modern.listen({ promptsListChanged: true })];

    // The balancer gives each request to the next replica.
    const pid = await direct.call("pid");
    for (const client of [modern, modern, legacy, legacy]) expect(await client.call("rough_pid")).toBe(pid);
    for (const _ of [1, 2])
      expect((await modern.call("search_tools", { query: "crash" })).tools[0].name).toBe("rough_crash");
    const { requestState, inputRequests } = (await modern.request("tools/call", { name: "rough_ask" })).result;
    const inputResponses = { [Object.keys(inputRequests)[0]!]: { action: "decline" } };
    const answered = await modern.request("tools/call", { name: "rough_ask", requestState, inputResponses });
    expect(said(answered).result).toEqual({ action: "decline" });

    await add("later", "sdk1");
    await until(() =>
      streams.every(({ heard }) => heard.some(({ method }) => method === "notifications/prompts/list_changed")),
    );
    await cluster.catchUp();
    for (const _ of [1, 2]) expect((await modern.request("prompts/list")).result.prompts[0].name).toStartWith("later_");
  });
});

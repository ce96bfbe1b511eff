import { expect, test } from "bun:test";
import { serveSdk1 } from "../../fixtures/mcp/sdk1.ts";
import { Tenant } from "../../fixtures/tenant.ts";
import { Machine } from "../../support/uip.ts";

test("call, connect and diff work through a tenant's legacy gateway", async () => {
  await using tenant = new Tenant();
  await using machine = new Machine();
  using gateway = await serveSdk1();
  tenant.intercept = ({ method, path, headers, body }) => {
    if (!/^\/agenthub_\/mcp\/[^/]+\/docs$/.test(path)) return undefined;
    if (headers.get("authorization") !== `Bearer ${tenant.personalToken}`) return new Response(null, { status: 401 });
    return fetch(`${gateway.origin}/mcp`, {
      method,
      headers,
      body: method === "POST" ? JSON.stringify(body) : undefined,
    });
  };
  await machine.data(tenant.login);
  machine.env.UIPATH_FOLDER_PATH = "Shared";
  await machine.data(`agenthub mcp create remote --name docs --uri ${gateway.origin}/mcp`);
  await machine.data("agenthub mcp refresh-tools docs");

  expect((await machine.data("agenthub mcp call docs in_region region=north")).content[0].text).toBe(
    '{"region":"north"}',
  );
  expect(gateway.sessions.size).toBe(0);

  const { items } = await machine.data("agenthub mcp diff docs");
  const changes = items.map(({ name, change }: any) => `${change} ${name}`);
  expect(changes).toEqual(expect.arrayContaining(["removed echo", "added in_region"]));

  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const stdin = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "test_simple_text", _meta },
  });
  const { envelope: reply } = await machine.run("agenthub mcp connect docs", { stdin });
  expect(reply.result).toMatchObject({ resultType: "complete", content: [{ text: "Some text." }] });

  expect((await machine.run("agenthub mcp restart docs")).envelope.ErrorCode).toBe("not_supported");
  tenant.intercept = ({ method }) => (method === "POST" ? new Response(null, { status: 401 }) : undefined);
  expect((await machine.run("agenthub mcp call docs in_region")).exitCode).toBe(2);
});

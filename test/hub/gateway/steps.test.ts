import { expect, test } from "bun:test";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { userRoutes } from "../../../src/api/routes/users.ts";
import { uipath } from "../../../src/api/server-types/uipath.ts";
import { Binding } from "../../../src/hub/gateway/binding.ts";
import { Pool } from "../../../src/hub/gateway/pool.ts";
import { GatewayAccess } from "../../../src/hub/gateway/server-access.ts";
import { ownCall } from "../../../src/mcp/call.ts";
import { Json } from "../../../src/mcp/json.ts";
import { emptyResult } from "../../../src/mcp/message.ts";
import { Site } from "../../support/hubs.ts";
import { failureOf } from "../../support/members.ts";

/** Ana's way to a server, found once. `sent` has the parameters of each call that passed the steps. */
async function accessIn(site: Site) {
  const { hub, send, shared: folderKey } = await site.open();
  await send(uipath.create, { folderKey, body: { server: { name: "empty" }, tools: [] } });
  const { id: userId } = await send(userRoutes.create, { body: { name: "ana" } });
  const role = { folderKey, params: { name: "ana", role: "user" } };
  await send(userRoutes.grant, role);
  const access = new GatewayAccess(hub, new Pool(hub), await Binding.find(hub, { userId }, folderKey, "empty"));
  const sent: string[] = [];
  const call = (params: string) =>
    access.call(ownCall("tools/call", Json.parse(params)), async (passed) => {
      sent.push(passed.params.text);
      return emptyResult;
    });
  const logged = async () =>
    (await send(gatewayRoutes.calls, {})).items.map(({ tool, outcome }) => `${tool} ${outcome}`);
  return { send, role, call, sent, logged };
}

test("a call is judged by the caller's roles as they are when it runs, and a refusal is logged", async () => {
  await using site = new Site();
  const { send, role, call, sent, logged } = await accessIn(site);
  await send(userRoutes.create, { body: { name: "bystander" } });
  await call('{"name":"before"}');
  await send(userRoutes.revoke, role);
  expect((await failureOf(call('{"name":"after"}'))).code).toBe("permission_denied");
  expect(sent).toEqual(['{"name":"before"}']);
  expect((await logged()).sort()).toEqual(["after failed", "before ok"]);
});

test("of two names in a call, the server gets only the one that was judged", async () => {
  await using site = new Site();
  const { call, sent, logged } = await accessIn(site);
  await call('{"name":"hidden", "n\\u0061me":"shown"}');
  expect([sent, await logged()]).toEqual([['{"name":"shown"}'], ["shown ok"]]);
});

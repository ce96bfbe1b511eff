import { expect, test } from "bun:test";
import { requireCaller } from "../../src/hub/access/caller.ts";
import { createToken } from "../../src/hub/access/tokens.ts";
import { Site } from "../support/hubs.ts";
import { failureOf } from "../support/members.ts";
import { routeTable as routes } from "../support/routes.ts";

test("a permission that is first asked for inside a change is judged by the roles of that moment", async () => {
  await using site = new Site();
  const { hub, send } = await site.open();
  const { id } = await send(routes.users.create, { body: { name: "ana" } });
  const params = { name: "ana", role: "admin" };
  await send(routes.users.grant, { params });
  const admitted = (await requireCaller(hub.store, { userId: id })).forWork();
  await send(routes.users.revoke, { params });

  const refusal = await failureOf(createToken(hub.store, admitted, { name: "kept", user: "admin" }));
  expect(refusal).toMatchObject({ code: "permission_denied" });
});

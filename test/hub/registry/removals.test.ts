import { expect, test } from "bun:test";
import { assetValues } from "../../../src/hub/folders/assets.ts";
import { onEachDatabase } from "../../support/hubs.ts";
import { failureOf } from "../../support/members.ts";
import { routeTable as routes } from "../../support/routes.ts";

onEachDatabase((newSite) => {
  test("a token names those made with it, and rotating it keeps them and its expiry", async () => {
    await using site = await newSite();
    const { send, as } = await site.open();
    await send(routes.users.create, { body: { name: "ana" } });
    const given = await send(routes.tokens.create, { body: { name: "given", user: "ana", expiresIn: "1h" } });
    const laptop = await as(given.token)(routes.tokens.create, { body: { name: "laptop" } });
    const ci = await as(laptop.token)(routes.tokens.create, { body: { name: "ci" } });
    const params = { name: "given" };
    const tokens = (...names: string[]) => names.map((name) => ({ kind: "token" as const, name, owner: "ana" }));

    expect(await as(ci.token)(routes.removals.token, { params })).toMatchObject({
      removes: tokens("laptop", "ci"),
      signsOutCaller: true,
    });
    expect((await send(routes.removals.token, { params })).signsOutCaller).toBe(false);
    expect((await send(routes.removals.user, { params: { name: "ana" } })).removes).toEqual(
      tokens("ci", "given", "laptop"),
    );

    expect(await failureOf(as(ci.token)(routes.tokens.rotate, { params }))).toMatchObject({
      code: "permission_denied",
    });
    const rotated = await as(given.token)(routes.tokens.rotate, { params });
    expect(rotated).toMatchObject({ expiresAt: given.expiresAt, isCurrent: true });
    expect(await failureOf(as(given.token)(routes.tokens.list, {}))).toMatchObject({ code: "unauthenticated" });
    expect(await as(ci.token)(routes.tokens.list, {})).toMatchObject([
      { name: "ci", madeWith: "laptop", isCurrent: true },
      { name: "given", isCurrent: false },
      { name: "laptop", madeWith: "given" },
    ]);

    const newLaptop = await as(rotated.token)(routes.tokens.rotate, { params: { name: "laptop" } });
    await send(routes.tokens.revoke, { params });
    for (const { token } of [rotated, newLaptop, ci]) {
      expect(await failureOf(as(token)(routes.tokens.list, {}))).toMatchObject({ code: "unauthenticated" });
    }
  });

  test("an asset names what refers to it, and a folder the roles in it", async () => {
    await using site = await newSite();
    const { send, shared: folderKey } = await site.open();
    const asset = { Name: "Key", ValueType: "Secret", SecretValue: "s" } as const;
    const { Id } = await send(routes.assets.create, { folderKey, body: asset });
    const program = { command: "/bin/true", arguments: "%ASSETS/key% %ASSETS/KEY%" };
    await send(routes.serverCreation.command!, { folderKey, body: { name: "local", ...program } } as never);
    await send(routes.processes.create, { folderKey, body: { name: "script", category: "agent", ...program } });
    const uses = [
      { kind: "server" as const, name: "local" },
      { kind: "process" as const, name: "script" },
    ];
    expect((await send(routes.removals.asset, { params: { id: String(Id) } })).breaks).toEqual(uses);
    expect((await send(routes.assets.list, { folderKey })).value[0]!.UsedBy).toEqual(uses);

    await send(routes.users.create, { body: { name: "ana" } });
    await send(routes.users.grant, { folderKey, params: { name: "ana", role: "editor" } });
    expect((await send(routes.removals.folder, { params: { id: folderKey } })).removes).toEqual([
      { kind: "role", name: "editor", owner: "ana" },
    ]);
  });

  test("a Text asset that looks like a credential reads back masked, and keeps its value through an update", async () => {
    await using site = await newSite();
    const { hub, send, shared: folderKey } = await site.open();
    const values = { a: `ghp_${"a1".repeat(18)}`, b: JSON.stringify('{"searchApiKey":"x"}'), c: "eu" };
    for (const [Name, StringValue] of Object.entries(values))
      await send(routes.assets.create, { folderKey, body: { Name, ValueType: "Text", StringValue } });
    const { value: listed } = await send(routes.assets.list, { folderKey });
    expect(listed.map(({ Value, StringValue }) => `${Value} ${StringValue}`)).toEqual([
      "**** ****",
      "**** ****",
      "eu eu",
    ]);
    const body = { ...listed[0]!, ValueScope: "Global" as const, Description: "new" };
    await send(routes.assets.update, { params: { id: String(body.Id) }, body });
    expect(await assetValues(hub.store, folderKey, ["a"])).toMatchObject([{ value: values.a }]);
  });
});

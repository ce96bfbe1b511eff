import { expect, test } from "bun:test";
import { callerWithToken } from "../../src/hub/access/tokens.ts";
import { onEachDatabase } from "../support/hubs.ts";
import { failureOf } from "../support/members.ts";
import { routeTable as routes } from "../support/routes.ts";

onEachDatabase((newSite) => {
  test("a group's roles and members change together or not at all", async () => {
    await using site = await newSite();
    const { shared: folderKey, ...opened } = await site.open();
    const send: any = opened.send;
    await send(routes.users.create, { body: { name: "ana" } });
    await send(routes.groups.create, { body: { name: "devs" } });
    const change = (body: object) =>
      send(routes.groups.changeRoles, {
        params: { name: "devs" },
        body: { roles: [{ folderKey, role: "user" }], ...body },
      });
    expect((await failureOf(change({ add: ["ana", "nobody"] }))).code).toBe("not_found");
    expect(await send(routes.groups.list, {})).toMatchObject([{ roles: [], members: [] }]);
    expect(await change({ add: ["ana"] })).toMatchObject({ roles: [{ role: "user" }], members: [{ name: "ana" }] });
    expect(await change({ remove: ["ana", "admin"] })).toMatchObject({ members: [] });
  });

  test("a member has the highest of their own and their groups' roles, for as long as they are one", async () => {
    await using site = await newSite();
    const { hub, shared: folderKey, ...opened } = await site.open();
    const send: any = opened.send;
    await send(routes.users.create, { body: { name: "ana" } });
    const { token } = await send(routes.tokens.create, { body: { name: "own", user: "ana" } });
    const ana = () => callerWithToken(hub.store, "api", token);
    const role = async () => (await ana()).roleIn(folderKey);
    for (const [name, given] of [
      ["devs", "editor"],
      ["all", "user"],
      ["ops", "admin"],
    ]) {
      await send(routes.groups.create, { body: { name } });
      await send(routes.groups.grant, { folderKey, params: { name, role: given } });
    }
    expect((await failureOf(send(routes.groups.create, { body: { name: "DEVS" } }))).code).toBe("conflict");
    expect(await role()).toBeUndefined();
    for (const name of ["Devs", "all", "all"]) await send(routes.groups.add, { params: { name, user: "ana" } });
    await send(routes.users.grant, { folderKey, params: { name: "ana", role: "user" } });
    expect(await role()).toBe("editor");
    expect((await ana()).groups.map(({ name }) => name)).toEqual(["all", "devs"]);
    expect((await send(routes.removals.folder, { params: { id: folderKey } })).removes).toContainEqual({
      kind: "role",
      name: "editor",
      owner: "devs",
    });

    const editing = (await ana()).forWork();
    editing.requireIn("edit", folderKey);
    await send(routes.groups.remove, { params: { name: "devs", user: "ana" } });
    expect((await failureOf(hub.store.write(editing, async () => {}))).code).toBe("permission_denied");
    expect((await failureOf(send(routes.groups.remove, { params: { name: "devs", user: "ana" } }))).code).toBe(
      "not_found",
    );

    await send(routes.groups.add, { params: { name: "ops", user: "ana" } });
    expect(await role()).toBe("admin");
    expect((await send(routes.removals.group, { params: { name: "ops" } })).removes).toEqual([
      { kind: "role", name: "admin", owner: "ops" },
      { kind: "membership", name: "ops", owner: "ana" },
    ]);
    await send(routes.groups.delete, { params: { name: "ops" } });
    expect(await role()).toBe("user");
  });
});

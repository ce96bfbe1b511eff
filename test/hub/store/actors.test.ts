import { expect, spyOn, test } from "bun:test";
import { folderRoutes } from "../../../src/api/routes/folders.ts";
import { tokenRoutes, userRoutes } from "../../../src/api/routes/users.ts";
import { callerWithToken } from "../../../src/hub/access/tokens.ts";
import { anyChange, onEachDatabase } from "../../support/hubs.ts";
import { failureOf } from "../../support/members.ts";

onEachDatabase((newSite) => {
  test("a change is refused once its actor has lost a permission that their request relied on", async () => {
    await using site = await newSite();
    const { hub, send, shared: folderKey } = await site.open();
    const grant = (name: string, role: string) => send(userRoutes.grant, { folderKey, params: { name, role } });
    const revoke = (name: string, role: string) => send(userRoutes.revoke, { folderKey, params: { name, role } });
    const other = await send(folderRoutes.create, { body: { DisplayName: "Other" } });
    const cases: [role: string, meanwhile: (name: string) => Promise<unknown>, outcome: string][] = [
      ["editor", (name) => grant(name, "admin"), "stored"],
      ["editor", (name) => send(userRoutes.revoke, { folderKey: other.Key, params: { name, role: "user" } }), "stored"],
      ["editor", (name) => grant(name, "user"), "permission_denied"],
      ["user", (name) => revoke(name, "user"), "permission_denied"],
      ["admin", (name) => revoke(name, "admin"), "permission_denied"],
      ["admin", (name) => send(tokenRoutes.revoke, { params: { name } }), "unauthenticated"],
      ["admin", (name) => send(userRoutes.delete, { params: { name } }), "unauthenticated"],
    ];
    for (const [index, [role, meanwhile, outcome]] of cases.entries()) {
      const name = `member-${index}`;
      await send(userRoutes.create, { body: { name } });
      await send(userRoutes.grant, { folderKey: other.Key, params: { name, role: "user" } });
      await grant(name, role);
      const { token } = await send(tokenRoutes.create, { body: { name, user: name } });
      const caller = await callerWithToken(hub.store, "api", token);
      if (role === "admin") caller.require("administer");
      else caller.requireIn(role === "user" ? "use" : "edit", folderKey);
      await meanwhile(name);
      const work = async () => "stored";
      for (const transact of [() => hub.store.change(caller, anyChange, work), () => hub.store.write(caller, work)]) {
        const stored = transact();
        expect(outcome === "stored" ? await stored : (await failureOf(stored)).code, name).toBe(outcome);
      }
    }
  });

  test("no token is a key of the cache", async () => {
    await using site = await newSite();
    const { hub, send, as } = await site.open();
    const { token } = await send(tokenRoutes.create, { body: { name: "laptop" } });
    const cached = spyOn(hub.store, "cached");
    await as(token)(tokenRoutes.list, {});
    const keys = cached.mock.calls.map(([key]) => key);
    expect(keys.filter((key) => key.startsWith("token "))).toHaveLength(1);
    expect(keys.join()).not.toContain(token);
  });
});

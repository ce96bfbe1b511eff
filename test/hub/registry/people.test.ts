import { expect, test } from "bun:test";
import { folderRoutes } from "../../../src/api/routes/folders.ts";
import { hubRoutes } from "../../../src/api/routes/hub.ts";
import { tokenRoutes, userRoutes } from "../../../src/api/routes/users.ts";
import { onEachDatabase } from "../../support/hubs.ts";
import { addMember } from "../../support/members.ts";

onEachDatabase((newSite) => {
  test("a chain of tokens stays short enough to be revoked", async () => {
    await using site = await newSite();
    const opened = await site.open();
    let ana = await addMember(opened, "ana", "user");
    for (let n = 1; n < 100; n++)
      ana = opened.as((await ana(tokenRoutes.create, { body: { name: `link ${n}` } })).token);
    await expect(ana(tokenRoutes.create, { body: { name: "more" } })).rejects.toThrow("the limit of 100 tokens");
    await opened.send(tokenRoutes.revoke, { params: { name: "ana" }, query: {} });
    await expect(ana(hubRoutes.me, {})).rejects.toMatchObject({ code: "unauthenticated" });
  });

  test("users are unique whatever their case, and listed in the same order on every database", async () => {
    await using site = await newSite();
    const { send } = await site.open();
    for (const name of ["Émile", "zoe", "a-z", "ab", "a b"]) await send(userRoutes.create, { body: { name } });
    await expect(send(userRoutes.create, { body: { name: "E\u0301MILE".normalize() } })).rejects.toMatchObject({
      code: "conflict",
    });
    expect((await send(userRoutes.list, {})).map(({ name }) => name)).toEqual([
      "a b",
      "a-z",
      "ab",
      "admin",
      "zoe",
      "Émile",
    ]);
    await expect(send(userRoutes.delete, { params: { name: "admin" } })).rejects.toThrow("cannot be deleted");
    await expect(send(tokenRoutes.list, { query: { user: "zo\0e" } })).rejects.toMatchObject({ code: "not_found" });
  });

  test("a role is granted, replaced and revoked, and another process sees it on its next request", async () => {
    await using site = await newSite();
    const [{ send, shared }, other] = [await site.open(), await site.open()];
    await send(userRoutes.create, { body: { name: "ana" } });
    const { token } = await send(tokenRoutes.create, { body: { name: "laptop", user: "ana" } });
    const roles = async () => (await other.as(token)(folderRoutes.list, {})).value.map(({ Role }) => Role);
    const role = (role: string) => ({ folderKey: shared, params: { name: "ana", role } });

    expect(await roles()).toEqual([]);
    await send(userRoutes.grant, role("user"));
    expect(await roles()).toEqual(["user"]);
    await send(userRoutes.grant, role("editor"));
    await expect(send(userRoutes.revoke, role("user"))).rejects.toThrow("is editor in that folder, not user");
    expect(await roles()).toEqual(["editor"]);
    await send(userRoutes.revoke, role("editor"));
    expect(await roles()).toEqual([]);
  });

  test("a token is kept as a hash, and ends with the token that made it and with its user", async () => {
    await using site = await newSite();
    const { hub, send, as } = await site.open();
    await send(userRoutes.create, { body: { name: "ana" } });
    const given = await send(tokenRoutes.create, { body: { name: "given", user: "ana", expiresIn: "1h" } });
    const other = await send(tokenRoutes.create, { body: { name: "other", user: "ana" } });
    const made = await as(given.token)(tokenRoutes.create, { body: { name: "made", expiresIn: "never" } });
    expect(made.expiresAt).toBe(given.expiresAt as string);
    expect(JSON.stringify(await hub.store.db.selectFrom("tokens").selectAll().execute())).not.toContain(given.token);
    expect((await as(made.token)(hubRoutes.me, {})).name).toBe("ana");

    await send(tokenRoutes.revoke, { params: { name: "given" } });
    await expect(as(made.token)(hubRoutes.me, {})).rejects.toMatchObject({ code: "unauthenticated" });
    expect((await as(other.token)(tokenRoutes.list, {})).map(({ name }) => name)).toEqual(["other"]);
    await send(userRoutes.delete, { params: { name: "ana" } });
    await expect(as(other.token)(hubRoutes.me, {})).rejects.toMatchObject({ code: "unauthenticated" });
  });
});

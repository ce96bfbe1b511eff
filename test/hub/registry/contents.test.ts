import { expect, test } from "bun:test";
import { assetRoutes } from "../../../src/api/routes/assets.ts";
import { folderRoutes } from "../../../src/api/routes/folders.ts";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { serverRoutes } from "../../../src/api/routes/servers.ts";
import { toolRoutes } from "../../../src/api/routes/tools.ts";
import { remote } from "../../../src/api/server-types/remote.ts";
import { findServer } from "../../../src/hub/registry/servers.ts";
import { replaceTools } from "../../../src/hub/registry/tools.ts";
import { system } from "../../../src/hub/store/store.ts";
import { now } from "../../../src/hub/store/tables.ts";
import { anyChange, onEachDatabase } from "../../support/hubs.ts";

// Nothing connects to it: a server is only registered.
const docs = { name: "Docs", uri: "http://127.0.0.1:1/mcp", headers: { "X-Api-Key": "hunter2" } };
const params = { slug: "docs" };

onEachDatabase((newSite) => {
  test("folders nest, are unique by path, and are deleted only when empty", async () => {
    await using site = await newSite();
    const { send } = await site.open();
    const team = await send(folderRoutes.create, { body: { DisplayName: "Team" } });
    await send(folderRoutes.create, { body: { DisplayName: "Team B" } });
    const inner = await send(folderRoutes.create, { body: { DisplayName: "Ärger", ParentId: team.Id } });
    await expect(
      send(folderRoutes.create, { body: { DisplayName: "ärger", ParentId: team.Id } }),
    ).rejects.toMatchObject({ code: "conflict" });
    const paths = async () => (await send(folderRoutes.list, {})).value.map((folder) => folder.FullyQualifiedName);
    expect(await paths()).toEqual(["Shared", "Team", "Team B", "Team/Ärger"]);

    const remove = ({ Id }: { Id: number }) => send(folderRoutes.delete, { params: { id: String(Id) } });
    await expect(remove(team)).rejects.toThrow("Team is not empty: it holds folders.");
    await remove(inner);
    await remove(team);
    expect(await paths()).toEqual(["Shared", "Team B"]);
  });

  test("assets keep their types and text, and hide their secrets", async () => {
    await using site = await newSite();
    const { send, shared: folderKey } = await site.open();
    const text = { Name: "Text", ValueType: "Text", StringValue: "'; drop table assets; -- 100% \\ 🦊" } as const;
    const { Id } = await send(assetRoutes.create, {
      folderKey,
      body: { Name: "Pin", ValueType: "Secret", SecretValue: "hunter2" },
    });
    await send(assetRoutes.create, { folderKey, body: text });
    await send(assetRoutes.create, { folderKey, body: { Name: "Big", ValueType: "Integer", IntValue: 2 ** 40 } });
    await expect(send(assetRoutes.create, { folderKey, body: { ...text, Name: "PIN" } })).rejects.toMatchObject({
      code: "conflict",
    });

    const pin = { params: { id: String(Id) } };
    await send(assetRoutes.update, {
      ...pin,
      body: { Name: "Pin", ValueType: "Secret", Description: text.StringValue },
    });
    await expect(send(assetRoutes.update, { ...pin, body: { Name: "Pin", ValueType: "Text" } })).rejects.toThrow(
      "needs a value",
    );
    const { value } = await send(assetRoutes.list, { folderKey });
    expect(value).toMatchObject([{ IntValue: 2 ** 40 }, { Description: text.StringValue }, text]);
    expect(JSON.stringify(value)).not.toContain("hunter2");
    await send(assetRoutes.delete, pin);
    expect((await send(assetRoutes.list, { folderKey })).value).toHaveLength(2);
  });

  test("a server's slug is unique, its secret survives an update, and of two updates at once one is stale", async () => {
    await using site = await newSite();
    const { hub, send, shared: folderKey } = await site.open();
    const created = await send(remote.create, { folderKey, body: docs });
    expect(created).toMatchObject({
      slug: "docs",
      isActive: true,
      toolCount: 0,
      environmentVariables: '{"X-Api-Key":"****"}',
    });
    await expect(send(remote.create, { folderKey, body: { ...docs, slug: "DOCS" } })).rejects.toMatchObject({
      code: "conflict",
    });

    const update = (description: string) =>
      send(remote.update, {
        folderKey,
        params,
        ifMatch: created.etag,
        body: { ...docs, headers: { "X-Api-Key": "****" }, description },
      });
    const outcomes = await Promise.all(
      ["one", "other"].map((text) =>
        update(text).then(
          () => "saved",
          ({ code }) => code,
        ),
      ),
    );
    expect(outcomes.sort()).toEqual(["saved", "stale"]);
    expect((await findServer(hub.store, folderKey, "docs")).settings.headers).toEqual(docs.headers);
  });

  test("tools keep their order and their ids, whatever their number and names, and go with their server", async () => {
    await using site = await newSite();
    const { hub, send, shared: folderKey } = await site.open();
    const { id } = await send(remote.create, { folderKey, body: docs });
    const store = async (names: string[]) => {
      const drafts = names.map((name) => ({ definition: { name, inputSchema: { type: "object" } } }));
      await hub.store.change(system, anyChange, ({ db }) => replaceTools(db, id, drafts));
      return send(toolRoutes.list, { folderKey, params });
    };
    const endless = Buffer.from(crypto.getRandomValues(new Uint8Array(6000))).toString("base64");
    const names = ["zeta", "Zeta", "nul\0name", endless, ...Array.from({ length: 1200 }, (_, n) => `tool_${n}`)];
    const before = await store(names);
    expect(before.map(({ name }) => name)).toEqual(names);
    const after = await store(["new", "nul\0name", "zeta"]);
    expect(after.slice(1).map((tool) => tool.id)).toEqual([before[2]?.id, before[0]?.id] as string[]);
    expect((await send(serverRoutes.get, { folderKey, params })).toolCount).toBe(3);

    await send(serverRoutes.delete, { folderKey, params });
    expect(await hub.store.db.selectFrom("tools").select("id").execute()).toEqual([]);
  });

  test("the call log is filtered, paged and summed", async () => {
    await using site = await newSite();
    const { hub, send, shared } = await site.open();
    const day = now().slice(0, 10);
    const call = (hour: string, user_name: string, duration_ms: number, outcome: string) => ({
      at: `${day}T${hour}:00.000Z`,
      user_id: "u",
      user_name,
      folder_key: shared,
      server: "Docs",
      tool: "search",
      duration_ms,
      outcome,
    });
    const calls = [call("00:01", "Émile", 1.5, "ok"), call("00:02", "ana", 2, "failed"), call("01:00", "ana", 4, "ok")];
    await hub.store.db.insertInto("calls").values(calls).execute();

    expect(await send(gatewayRoutes.calls, { query: { server: "docs", limit: 1, offset: 1 } })).toMatchObject({
      items: [{ outcome: "failed" }],
      hasMore: true,
    });
    expect((await send(gatewayRoutes.calls, { query: { user: "ÉMILE" } })).items).toMatchObject([{ durationMs: 1.5 }]);
    expect(await send(gatewayRoutes.callSummary, {})).toEqual([
      { start: `${day}T00:00:00.000Z`, calls: 2, errors: 1, meanMs: 1.75, maxMs: 2 },
      { start: `${day}T01:00:00.000Z`, calls: 1, errors: 0, meanMs: 4, maxMs: 4 },
    ]);
  });
});

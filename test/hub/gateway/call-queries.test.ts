import { Database } from "bun:sqlite";
import { expect, spyOn, test } from "bun:test";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { CallLog } from "../../../src/hub/gateway/call-log.ts";
import { listCalls } from "../../../src/hub/gateway/call-queries.ts";
import { batches } from "../../../src/hub/store/store.ts";
import { onEachDatabase, Site } from "../../support/hubs.ts";

const dayMs = 86_400_000;
const midnight = Date.now() - (Date.now() % dayMs) - 3 * dayMs;
const at = (offsetMs: number) => new Date(midnight + offsetMs).toISOString();

test("a plain user's list searches only their own calls, already in order", async () => {
  await using site = new Site();
  const { store } = (await site.open()).hub;
  const scan = spyOn(store.driver, "scan");
  const ana: any = { userId: "ana", foldersWith: (permission: string) => (permission === "use" ? ["a"] : []) };
  await listCalls(store, ana, {});
  const { sql, parameters } = scan.mock.calls[0]![1];
  using database = new Database(site.paths.database);
  expect(database.query(`explain query plan ${sql}`).all(...(parameters as string[]))).toMatchObject([
    { detail: "SEARCH calls USING INDEX calls_by_user (user_id=? AND at>?)" },
  ]);
});

onEachDatabase((newSite) => {
  test("old calls are pruned in steps, until none is left", async () => {
    await using site = await newSite();
    const { hub } = await site.open();
    const { db } = hub.store;
    const call = { user_id: "1", user_name: "", folder_key: "", server: "", tool: "", outcome: "ok", duration_ms: 1 };
    const rows = Array.from({ length: 1501 }, (_, n) => ({ ...call, at: at(n === 0 ? 0 : -40 * dayMs - n) }));
    for (const batch of batches(rows)) await db.insertInto("calls").values(batch).execute();
    for (const left of [501, 1]) {
      await hub.service(CallLog).flush();
      expect(await db.selectFrom("calls").select("at").execute()).toHaveLength(left);
    }
  });

  test("lists and summaries hold each call of a period once, across midnight, and none past 30 days", async () => {
    await using site = await newSite();
    const { hub, send, shared } = await site.open();
    const call = { user_id: "1", user_name: "ana", folder_key: shared, server: "files", tool: "read", outcome: "ok" };
    const rows = [-28 * dayMs, -1, 0, 1, 2 * dayMs].map((offset) => ({ ...call, at: at(offset), duration_ms: 1 }));
    await hub.store.db.insertInto("calls").values(rows).execute();

    const listed = async (query: object) => (await send(gatewayRoutes.calls, { query })).items.map((item) => item.at);
    const days = async (query: object) =>
      (await send(gatewayRoutes.callSummary, { query: { ...query, bucket: "day" } })).map(
        ({ start, calls }) => `${start} ${calls}`,
      );
    for (const whole of [{}, { since: "2020-01-01", until: "2999-01-01" }]) {
      expect(await listed(whole)).toEqual([at(2 * dayMs), at(1), at(0), at(-1)]);
      expect(await days(whole)).toEqual([`${at(-dayMs)} 1`, `${at(0)} 2`, `${at(2 * dayMs)} 1`]);
    }
    expect(await listed({ since: at(-1), until: at(1) })).toEqual([at(0), at(-1)]);
    expect(await days({ since: at(-1), until: at(1) })).toEqual([`${at(-dayMs)} 1`, `${at(0)} 1`]);
    expect(await days({ since: at(1) })).toEqual([`${at(0)} 1`, `${at(2 * dayMs)} 1`]);

    const inIndia = -5.5 * 3_600_000;
    expect(await days({ timeZone: "Asia/Kolkata" })).toEqual([`${at(inIndia)} 3`, `${at(2 * dayMs + inIndia)} 1`]);
    await expect(days({ timeZone: "Nowhere" })).rejects.toThrow("is not a time zone");
    expect(await listed({ match: "part", server: "ILE", user: "an" })).toHaveLength(4);
    for (const query of [{ server: "ile" }, { match: "part", tool: "r_ad" }]) expect(await listed(query)).toEqual([]);
  });
});

import { expect, test } from "bun:test";
import { gatewayRoutes } from "../../../src/api/routes/gateway.ts";
import { onEachDatabase } from "../../support/hubs.ts";

const dayMs = 86_400_000;
const midnight = Date.now() - (Date.now() % dayMs) - 3 * dayMs;
const at = (offsetMs: number) => new Date(midnight + offsetMs).toISOString();

onEachDatabase((newSite) => {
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
  });
});

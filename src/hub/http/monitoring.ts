import type { Caller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import type { Store } from "../store/store.ts";

export async function metrics(hub: Hub, caller: Caller): Promise<Response> {
  caller.require("administer", "read the metrics");
  const [{ Gateway }, { CallLog }] = await Promise.all([
    import("../gateway/gateway.ts"),
    import("../gateway/call-log.ts"),
  ]);
  return new Response(hub.service(CallLog).metrics.render(hub.service(Gateway).status()), {
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
  });
}

export async function health(store: Store): Promise<Response> {
  try {
    await store.db
      .selectFrom("hub")
      .select("revision")
      .execute({ signal: AbortSignal.timeout(3000) });
    return Response.json({ status: "ok" });
  } catch {
    return Response.json({ status: "database unavailable" }, { status: 503 });
  }
}

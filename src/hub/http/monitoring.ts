import { type Caller, requireAdmin } from "../access/caller.ts";
import type { Hub } from "../hub.ts";

export async function metrics(hub: Hub, caller: Caller): Promise<Response> {
  requireAdmin(caller, "read the metrics");
  const gateway = hub.service((await import("../gateway/gateway.ts")).Gateway);
  return new Response(gateway.callLog.metrics.render(gateway.status()), {
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
  });
}

export async function health(hub: Hub): Promise<Response> {
  try {
    await hub.store.db
      .selectFrom("hub")
      .select("revision")
      .execute({ signal: AbortSignal.timeout(3000) });
    return Response.json({ status: "ok" });
  } catch {
    return Response.json({ status: "database unavailable" }, { status: 503 });
  }
}

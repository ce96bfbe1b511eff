import type { Hub } from "../hub.ts";
import { liveReplicas } from "../replicas/records.ts";
import type { AuditEvent } from "../store/audit.ts";
import { system } from "../store/store.ts";

/**
 * Stores and returns the hub's public URL at start-up. Replicas share one, so a replica without `--public-url` keeps
 * the stored URL if that was given explicitly or other replicas are using it.
 */
export function choosePublicUrl(
  hub: Pick<Hub, "store" | "log">,
  given: string | undefined,
  own: string,
): Promise<string> {
  const event: AuditEvent = { action: "hub.update", target: "hub", fields: ["publicUrl"] };
  return hub.store.change(system, event, async ({ db, describe, omit }) => {
    const stored = await db.selectFrom("hub").select(["public_url", "is_url_given"]).executeTakeFirstOrThrow();
    const others = await liveReplicas(db);
    if (given === undefined && hub.store.driver.isShared && (stored.is_url_given || others.length > 0)) {
      if (!stored.is_url_given)
        hub.log.warn(`Every mcpUrl starts with ${stored.public_url}. Give --public-url the balancer's URL.`);
      omit();
      return stored.public_url;
    }
    const url = given ?? own;
    if (url === stored.public_url) omit();
    else describe({ detail: url });
    if (others.length > 0 && url !== stored.public_url)
      hub.log.warn(`The public URL of all replicas changes from ${stored.public_url} to ${url}.`);
    await db
      .updateTable("hub")
      .set({ public_url: url, is_url_given: Number(given !== undefined) })
      .execute();
    return url;
  });
}

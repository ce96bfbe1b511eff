import { defaultSettings, type HubSettings } from "../../api/settings.ts";
import { type Hub, organization, tenant } from "../hub.ts";
import { liveReplicas } from "../replicas/roster.ts";

interface Configuration {
  settings: HubSettings;
  publicUrl: URL;
  /** The public URL with no trailing slash. */
  root: string;
  /** The public URL, organization and tenant: what every `mcpUrl` starts with. */
  baseUrl: string;
}

export function configuration(hub: Hub): Promise<Configuration> {
  return hub.store.cached("configuration", async () => {
    const row = await hub.store.db.selectFrom("hub").select(["settings", "public_url"]).executeTakeFirstOrThrow();
    return {
      settings: { ...defaultSettings, ...JSON.parse(row.settings) },
      publicUrl: new URL(row.public_url),
      root: row.public_url,
      baseUrl: `${row.public_url}/${organization}/${tenant}`,
    };
  });
}

export async function settings(hub: Hub): Promise<HubSettings> {
  return (await configuration(hub)).settings;
}

/** Only what was set is stored, so that the rest follows the defaults of later versions. */
export function changeSettings(hub: Hub, change: Partial<HubSettings>): Promise<void> {
  return hub.store.change(async ({ db }) => {
    const row = await db.selectFrom("hub").select("settings").executeTakeFirstOrThrow();
    await db
      .updateTable("hub")
      .set({ settings: JSON.stringify({ ...JSON.parse(row.settings), ...change }) })
      .execute();
  });
}

/**
 * Stores the URL that a hub which starts is to be known by, and returns it. Replicas share one, so a replica that was
 * given none keeps the one that another was given, or that the others go by.
 */
export function settlePublicUrl(hub: Hub, given: string | undefined, own: string): Promise<string> {
  return hub.store.change(async ({ db }) => {
    const stored = await db.selectFrom("hub").select(["public_url", "is_url_given"]).executeTakeFirstOrThrow();
    const others = await liveReplicas(db);
    if (given === undefined && hub.store.driver.isShared && (stored.is_url_given || others.length > 0)) {
      if (!stored.is_url_given)
        hub.log.warn(`Every mcpUrl starts with ${stored.public_url}. Give --public-url the balancer's URL.`);
      return stored.public_url;
    }
    const url = given ?? own;
    if (others.length > 0 && url !== stored.public_url)
      hub.log.warn(`The public URL of all replicas changes from ${stored.public_url} to ${url}.`);
    await db
      .updateTable("hub")
      .set({ public_url: url, is_url_given: Number(given !== undefined) })
      .execute();
    return url;
  });
}

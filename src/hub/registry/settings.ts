import { defaultSettings, type HubSettings } from "../../api/settings.ts";
import { type Hub, organization, tenant } from "../hub.ts";

export interface Configuration {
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

export async function rememberPublicUrl(hub: Hub, url: string): Promise<void> {
  await hub.store.change(({ db }) => db.updateTable("hub").set({ public_url: url }).execute());
}

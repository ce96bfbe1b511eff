import { hubOrganization, hubTenant } from "../../api/route.ts";
import { defaultSettings, type HubSettings } from "../../api/settings.ts";
import type { AuditEvent } from "./audit.ts";
import type { Actor, Store } from "./store.ts";

interface Configuration {
  settings: HubSettings;
  publicUrl: URL;
  /** The public URL with no trailing slash. */
  root: string;
  /** The public URL, organization and tenant: what every `mcpUrl` starts with. */
  baseUrl: string;
}

export function configuration(store: Store): Promise<Configuration> {
  return store.cached("configuration", async () => {
    const row = await store.db.selectFrom("hub").select(["settings", "public_url"]).executeTakeFirstOrThrow();
    return {
      settings: { ...defaultSettings, ...JSON.parse(row.settings) },
      publicUrl: new URL(row.public_url),
      root: row.public_url,
      baseUrl: `${row.public_url}/${hubOrganization}/${hubTenant}`,
    };
  });
}

const tenantByName = `/${hubOrganization}/${hubTenant}/`;

/** The rest of a path that starts with this hub's organization and tenant, by name or by id. */
export function belowTenant({ identity }: Store, path: string): string | undefined {
  if (path.startsWith(tenantByName)) return path.slice(tenantByName.length - 1);
  const [, first = "", second = "", rest] = /^\/([^/]+)\/([^/]+)(\/.*)$/.exec(path) ?? [];
  const isOurs =
    [hubOrganization, identity.organizationId].includes(first.toLowerCase()) &&
    [hubTenant, identity.tenantId].includes(second.toLowerCase());
  return isOurs ? rest : undefined;
}

export async function settings(store: Store): Promise<HubSettings> {
  return (await configuration(store)).settings;
}

/** Only what was set is stored, so that the rest follows the defaults of later versions. */
export function changeSettings(store: Store, actor: Actor, change: Partial<HubSettings>): Promise<void> {
  const event: AuditEvent = { action: "hub.update", target: "hub", fields: Object.keys(change) };
  return store.change(actor, event, async ({ db }) => {
    const row = await db.selectFrom("hub").select("settings").executeTakeFirstOrThrow();
    await db
      .updateTable("hub")
      .set({ settings: JSON.stringify({ ...JSON.parse(row.settings), ...change }) })
      .execute();
  });
}

import type { Hub } from "../hub.ts";
import type { Registration } from "../store/tables.ts";

/** What servers and A2A agents have in common. */
export interface StoredRegistration<Settings> {
  id: string;
  folderKey: string;
  slug: string;
  name: string;
  description: string;
  isActive: boolean;
  connectionId?: string;
  /** With their secrets. */
  settings: Settings;
  etag: string;
  createdAt: string;
  createdBy: string;
  updatedAt: string;
}

export async function openRegistration<Settings>(hub: Hub, row: Registration): Promise<StoredRegistration<Settings>> {
  return {
    id: row.id,
    folderKey: row.folder_key,
    slug: row.slug,
    name: row.name,
    description: row.description,
    isActive: row.is_active === 1,
    connectionId: row.connection_id ?? undefined,
    settings: await hub.store.open(row),
    etag: row.etag,
    createdAt: row.created_at,
    createdBy: row.created_by,
    updatedAt: row.updated_at,
  };
}

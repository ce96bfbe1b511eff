import { referencedAssets, refuseEmbeddedReferences } from "../../api/asset-references.ts";
import { maskSecrets, movesOrigin, restoreSecrets, type SettingsWithSecrets, secretsIn } from "../../api/secrets.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { mask } from "../../diagnostics/scrub.ts";
import type { Db, Store } from "../store/store.ts";
import { foldName, now, type RegistrationRow } from "../store/tables.ts";

// What servers and A2A agents share. Toolsets use the parts about slugs and etags.

/** How requests to a server, agent or OAuth server may leave the hub. */
export interface Destination {
  useRelay?: boolean;
  /** The hosts that an admin named. Only these, and those allowed to editors, may be loopback or private. */
  trustedHosts: string[];
}

/** The settings to save: those given, the `kept` ones that were left out, and the stored secret behind each `****`. */
export function mergeWithStored<Settings extends SettingsWithSecrets>(
  given: Settings,
  stored: SettingsWithSecrets | undefined,
  kept: string[] = [],
  isKnownToMove = false,
): Settings {
  const carried = Object.fromEntries(
    Object.entries(stored ?? {}).filter(
      ([field]) => kept.includes(field) && given[field as keyof Settings] === undefined,
    ),
  );
  const merged = { ...given, ...maskSecrets(carried) };
  if (stored && (isKnownToMove || movesOrigin(stored, merged))) {
    const stale = secretsIn({ headers: merged.headers }).filter(({ value }) => value === mask);
    const names = [...stale.map(({ place }) => place), ...referencedAssets(carried)];
    if (names.length > 0) throw movedWith("headers", `its secrets (${names.join(", ")})`);
  }
  refuseEmbeddedReferences(merged);
  return restoreSecrets(merged, stored);
}

export function movedWith(field: string, what: string): Failure {
  return invalidField(
    field,
    `a move to another origin does not take ${what} along.`,
    "Give them again for the new origin, or remove them.",
  );
}

const slugHolders = { servers: "a server", toolsets: "a toolset", agents: "an agent" };

/** Servers and toolsets share a folder's slugs, since their URLs have one form. */
export async function refuseTakenSlug(
  db: Db,
  kind: keyof typeof slugHolders,
  folderKey: string,
  slug: string,
): Promise<void> {
  for (const table of kind === "agents" ? [kind] : (["servers", "toolsets"] as const)) {
    const other = await db
      .selectFrom(table)
      .select("slug")
      .where("folder_key", "=", folderKey)
      .where("slug_key", "=", foldName(slug))
      .executeTakeFirst();
    if (!other) continue;
    throw new Failure("conflict", `This folder already has ${slugHolders[table]} '${other.slug}'.`, {
      instructions:
        table === kind && kind !== "toolsets"
          ? "Choose another --slug, or change that one with 'update'."
          : "Choose another slug.",
      fields: { slug: ["is taken in this folder."] },
    });
  }
}

/** The columns that every change to a server, toolset or agent sets. */
export function changedNow(): { etag: string; updated_at: string } {
  return { etag: crypto.randomUUID(), updated_at: now() };
}

export function changedMeanwhile(slug: string): Failure {
  return new Failure("stale", `'${slug}' was changed by someone else in the meantime.`, {
    instructions: "Read it again, and repeat the change.",
  });
}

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

export async function openRegistration<Settings>(
  store: Store,
  table: "servers" | "agents",
  row: RegistrationRow,
): Promise<StoredRegistration<Settings>> {
  return {
    id: row.id,
    folderKey: row.folder_key,
    slug: row.slug,
    name: row.name,
    description: row.description,
    isActive: row.is_active === 1,
    connectionId: row.connection_id ?? undefined,
    settings: await store.unseal(table, row),
    etag: row.etag,
    createdAt: row.created_at,
    createdBy: row.created_by,
    updatedAt: row.updated_at,
  };
}

/** Slugs come first, since names need not be unique. */
export function bySlugOrName<Item extends { slug: string; name: string }>(
  all: Item[],
  given: string,
): Item | undefined {
  const wanted = foldName(given);
  return all.find(({ slug }) => foldName(slug) === wanted) ?? all.find(({ name }) => foldName(name) === wanted);
}

/** Also deletes the rows that may belong to either table, and so have no foreign key. */
export async function deleteRegistration(db: Db, table: "servers" | "agents", id: string): Promise<void> {
  await db.deleteFrom("health").where("target_id", "=", id).execute();
  await db.deleteFrom("user_connections").where("target_id", "=", id).execute();
  await db.deleteFrom(table).where("id", "=", id).execute();
}

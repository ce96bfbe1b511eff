import { referencedAssets, resolveReferences, type SettingsWithAssets } from "../../api/asset-references.ts";
import { remedy } from "../../api/remedies.ts";
import type { Asset, AssetBody, AssetType } from "../../api/routes/assets.ts";
import type { ODataList, ODataQuery } from "../../api/routes/odata.ts";
import { secretsIn } from "../../api/secrets.ts";
import { serverTypes } from "../../api/server-types/index.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import { mask } from "../../diagnostics/scrub.ts";
import type { Caller } from "../access/caller.ts";
import { type AuditEvent, changedFields } from "../store/audit.ts";
import { applyQueryTo } from "../store/odata.ts";
import type { Db, Store } from "../store/store.ts";
import { foldName, newIds, type Tables } from "../store/tables.ts";
import { rowsIn, type StoredFolder } from "./folders.ts";

interface AssetValue {
  value: string | number | boolean;
  username?: string;
}

const valueField = {
  Text: "StringValue",
  Bool: "BoolValue",
  Integer: "IntValue",
  Credential: "CredentialPassword",
  Secret: "SecretValue",
} as const satisfies Record<AssetType, keyof AssetBody>;

export async function listAssets(store: Store, folders: StoredFolder[], query: ODataQuery): Promise<ODataList<Asset>> {
  const rows = await rowsIn(store.db, "assets", folders);
  rows.sort((a, b) => (a.name_key < b.name_key ? -1 : 1));
  return applyQueryTo(rows, (row) => toAsset(store, row), query);
}

export function createAsset(store: Store, caller: Caller, folder: StoredFolder, body: AssetBody): Promise<Asset> {
  const event: AuditEvent = { action: "asset.create", target: body.Name, folderKey: folder.id };
  return store.change(caller, event, async ({ db, seal }) => {
    const { id, number } = newIds();
    const row = {
      id,
      number,
      folder_key: folder.id,
      ...describedBy(body),
      sealed: await seal("assets", id, valueIn(body)),
    };
    await refuseTakenName(db, row);
    await requireAdminIfExecuted(store, db, caller, row);
    await db.insertInto("assets").values(row).execute();
    return toAsset(store, row);
  });
}

export function updateAsset(
  store: Store,
  caller: Caller,
  number: string,
  body: AssetBody,
  ifMatch?: string,
): Promise<void> {
  return store.change(caller, { action: "asset.update", target: body.Name }, async ({ db, seal, describe }) => {
    const stored = await findAsset(db, number);
    if (ifMatch && ifMatch !== etagOf(stored)) {
      throw new Failure("stale", `'${stored.name}' was changed by someone else in the meantime.`, {
        instructions: "Read it again, and repeat the change.",
      });
    }
    // A hidden value is never carried into a type that shows it.
    const previous = stored.type === body.ValueType ? await store.unseal<AssetValue>("assets", stored) : undefined;
    const row = {
      ...stored,
      ...describedBy(body, stored),
      sealed: await seal("assets", stored.id, valueIn(body, previous)),
    };
    await refuseTakenName(db, row);
    for (const version of [stored, row]) await requireAdminIfExecuted(store, db, caller, version);
    const [before, after] = [
      { ...stored, ...previous },
      { ...describedBy(body, stored), ...valueIn(body, previous) },
    ];
    describe({ folderKey: row.folder_key, fields: changedFields(before, after).filter((name) => name !== "name_key") });
    await db.updateTable("assets").set(row).where("id", "=", row.id).execute();
  });
}

export function deleteAsset(store: Store, caller: Caller, number: string): Promise<void> {
  return store.change(caller, { action: "asset.delete", target: number }, async ({ db, describe }) => {
    const stored = await findAsset(db, number);
    await requireAdminIfExecuted(store, db, caller, stored);
    describe({ target: stored.name, folderKey: stored.folder_key });
    await db.deleteFrom("assets").where("id", "=", stored.id).execute();
  });
}

/** The settings with each `%ASSETS/Name%` replaced, and the hidden values that went into them. */
export async function resolveAssets<Settings extends SettingsWithAssets>(
  store: Store,
  caller: Caller,
  folderKey: string,
  settings: Settings,
): Promise<{ resolved: Settings; secrets: string[] }> {
  const names = referencedAssets(settings);
  if (names.length === 0) return { resolved: settings, secrets: [] };
  caller.requireIn("use", folderKey);
  const assets = await assetValues(store, folderKey, names);
  const values = new Map(assets.map(({ name, value }) => [name, value]));
  const resolved = resolveReferences(settings, (name) => {
    const value = values.get(foldName(name));
    if (value === undefined) {
      throw new Failure(
        "configuration_error",
        `The asset '${name}' does not exist in this folder.`,
        remedy({ kind: "add-asset", name, folderKey }),
      );
    }
    return value;
  });
  return { resolved, secrets: assets.flatMap(({ value, isSecret }) => (isSecret ? [value] : [])) };
}

/** Those of the named assets that exist, with their names folded. */
export async function assetValues(
  store: Store,
  folderKey: string,
  names: string[],
): Promise<{ name: string; value: string; isSecret: boolean }[]> {
  if (names.length === 0) return [];
  const inFolder = store.db.selectFrom("assets").selectAll().where("folder_key", "=", folderKey);
  const rows = await inFolder.where("name_key", "in", names.map(foldName)).execute();
  return Promise.all(
    rows.map(async (row) => {
      const { value } = await store.unseal<AssetValue>("assets", row);
      return { name: row.name_key, value: String(value), isSecret: isHidden(row) };
    }),
  );
}

export async function findAsset(db: Db, number: string): Promise<Tables["assets"]> {
  const row = await db.selectFrom("assets").selectAll().where("number", "=", number).executeTakeFirst();
  if (!row) throw new Failure("not_found", "There is no such asset.", { instructions: "See 'uip or assets list'." });
  return row;
}

function describedBy(
  body: AssetBody,
  stored?: Tables["assets"],
): Pick<Tables["assets"], "name" | "name_key" | "type" | "description"> {
  const description = body.Description ?? stored?.description ?? "";
  return { name: body.Name, name_key: foldName(body.Name), type: body.ValueType, description };
}

function valueIn(body: AssetBody, previous?: AssetValue): AssetValue {
  const field = valueField[body.ValueType];
  const value = (body[field] === mask ? undefined : body[field]) ?? previous?.value;
  if (value === undefined) throw invalidField(field, `a ${body.ValueType} asset needs a value.`);
  return { value, username: body.CredentialUsername ?? previous?.username };
}

async function refuseTakenName(db: Db, { id, folder_key, name, name_key }: Tables["assets"]): Promise<void> {
  const other = await db
    .selectFrom("assets")
    .select("id")
    .where("folder_key", "=", folder_key)
    .where("name_key", "=", name_key)
    .executeTakeFirst();
  if (!other || other.id === id) return;
  throw new Failure("conflict", `This folder already has an asset '${name}'.`, {
    instructions: `Change its value with: uip or assets update ${other.id} <value>`,
    fields: { Name: ["is taken."] },
  });
}

/** An asset in a program's arguments or variables decides what the hub executes, so only an admin may change it. */
async function requireAdminIfExecuted(
  store: Store,
  db: Db,
  caller: Caller,
  { folder_key, name, name_key }: Tables["assets"],
): Promise<void> {
  if (caller.may("chooseExecutables")) return;
  const executing = Object.values(serverTypes).flatMap((type) => (type.executes ? [type.name] : []));
  const servers = db.selectFrom("servers").selectAll().where("type", "in", executing);
  const programs = {
    servers: await servers.where("folder_key", "=", folder_key).execute(),
    processes: await db.selectFrom("processes").selectAll().where("folder_key", "=", folder_key).execute(),
  };
  for (const table of ["servers", "processes"] as const) {
    for (const program of programs[table]) {
      const used = referencedAssets(await store.unseal(table, program)).map(foldName);
      if (!used.includes(name_key)) continue;
      caller.require("chooseExecutables", `change the asset '${name}', since the hub runs '${program.name}' with it`);
    }
  }
}

function isHidden({ type }: Tables["assets"]): boolean {
  return type === "Secret" || type === "Credential";
}

/** Applies the same test as for an environment variable whose name does not suggest a secret. */
function holdsSecret(text: string): boolean {
  return secretsIn({ environmentVariables: { text } }).length > 0;
}

/** Every update encrypts the value anew, with a random nonce, so this changes and tells nothing about the value. */
function etagOf({ sealed }: Tables["assets"]): string {
  return Bun.hash(sealed).toString(36);
}

async function toAsset(store: Store, row: Tables["assets"]): Promise<Asset> {
  const { value, username } = await store.unseal<AssetValue>("assets", row);
  const type = row.type as AssetType;
  const shown = type === "Text" && holdsSecret(String(value)) ? mask : value;
  return {
    Key: row.id,
    Id: Number(row.number),
    Name: row.name,
    ValueType: type,
    ValueScope: "Global",
    Description: row.description,
    FolderKey: row.folder_key,
    Etag: etagOf(row),
    ...(isHidden(row) ? { CredentialUsername: username } : { Value: String(shown), [valueField[type]]: shown }),
  };
}

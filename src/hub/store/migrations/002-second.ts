import { type Kysely, sql } from "kysely";
import type { Keyring } from "../keyring.ts";
import type { Tables } from "../tables.ts";

export const second = [
  // An older command that is still running reads the old name before each write, so it cannot store in the old way.
  "alter table hub rename column key_id to current_key_id",
  "delete from replicas",
  bindSealedValuesToTables,
  "alter table servers add column tool_filter text",
  "alter table calls add column verdicts text",
  "create index calls_by_user on calls (user_id, at)",
  `create table audit (position bigint primary key, at text not null, user_name text, token text, action text not null,
    target text not null, folder_key text, fields text not null, detail text)`,
  "create index audit_by_time on audit (at, position)",
  "create index audit_by_action on audit (action, at)",
  "alter table tokens add column scope text",
  `create table oauth_grants (id text primary key references tokens (id) on delete cascade, client_id text not null,
    redirect_uri text not null, refresh_hash text not null unique, previous_hash text unique, salt text not null)`,
  `create table oauth_access_tokens (hash text primary key,
    grant_id text not null references tokens (id) on delete cascade, expires_at text not null)`,
  "create index oauth_access_tokens_by_grant on oauth_access_tokens (grant_id)",
  `create table oauth_codes (hash text primary key, user_id text not null references users (id) on delete cascade,
    parent_id text references tokens (id) on delete cascade, client_id text not null, client_name text not null,
    redirect_uri text not null, code_challenge text not null, scope text not null, expires_at text not null,
    grant_expires_at text not null, grant_id text)`,
  "create table packages (id text primary key, integrity text unique, sha256 text not null, manifest text not null)",
  `create table package_chunks (package_id text not null references packages (id) on delete cascade,
    position integer not null, data text not null, primary key (package_id, position))`,
  `create table package_uses (id text primary key, package_id text not null references packages (id),
    server_id text references servers (id) on delete cascade, expires_at text)`,
  "create index package_uses_by_server on package_uses (server_id)",
  `create table health (id text primary key, target_id text not null,
    user_id text references users (id) on delete cascade, sealed text not null)`,
  moveStatusesToHealth,
  "alter table servers drop column status",
  "alter table servers drop column last_failure",
  "alter table servers add column forced_restarts integer not null default 0",
  `create table logs (id text primary key, server_id text not null references servers (id) on delete cascade,
    position bigint not null, sealed text not null, unique (server_id, position))`,
  "create table reasons (id text primary key, at text not null, sealed text not null)",
  "create index reasons_by_time on reasons (at)",
  "alter table calls add column protocol text not null default 'mcp'",
  "alter table calls add column reason_id text",
  "alter table calls add column token text",
  "alter table calls add column client text",
  `create table user_groups (id text primary key, name text not null, name_key text not null unique,
    claim text not null, is_admin integer not null, created_at text not null)`,
  `create table group_grants (group_id text not null references user_groups (id) on delete cascade,
    folder_key text not null references folders (id) on delete cascade, role text not null,
    primary key (group_id, folder_key))`,
  `create table group_members (user_id text not null references users (id) on delete cascade,
    group_id text not null references user_groups (id) on delete cascade, primary key (user_id, group_id))`,
  `create table claimed_groups (user_id text not null references users (id) on delete cascade, claim text not null,
    primary key (user_id, claim))`,
  "create table sso (id text primary key, sealed text not null)",
  `create table identities (id text primary key references users (id) on delete cascade, issuer text not null,
    subject text not null, email text, check_at text, sealed text not null, unique (issuer, subject))`,
  "alter table users add column confirmed_until text",
  "alter table users add column has_unknown_groups integer",
  "create table homes (id text primary key, replica_id text not null)",
  "alter table servers add column rules text",
  "alter table servers add column read_only_marks text",
  "alter table servers add column accepted_read_only text",
  `create table approvals (id text primary key, fingerprint text not null unique,
    server_id text not null references servers (id) on delete cascade,
    user_id text not null references users (id) on delete cascade, tool text not null, rule text not null,
    state text not null, created_at text not null, expires_at text not null, sealed text not null)`,
  `create table rate_windows (server_id text not null references servers (id) on delete cascade,
    user_id text not null references users (id) on delete cascade, rule text not null, ends_at text not null,
    calls integer not null, primary key (server_id, user_id, rule))`,
  "create table open_rounds (id text primary key, fingerprint text not null, expires_at text not null)",
  "create index open_rounds_by_call on open_rounds (fingerprint)",
  "create index open_rounds_by_time on open_rounds (expires_at)",
  `create table toolsets (id text primary key, folder_key text not null references folders (id), slug text not null,
    slug_key text not null, description text not null, included text not null, excluded text not null,
    mode text not null, etag text not null, created_at text not null, updated_at text not null,
    unique (folder_key, slug_key))`,
  `create table catalogs (id text primary key, server_id text not null references servers (id) on delete cascade,
    user_id text references users (id) on delete cascade, sealed text not null)`,
  "create index catalogs_by_server on catalogs (server_id)",
  "alter table servers add column is_guarded integer",
  "create table guardrails (id text primary key references servers (id) on delete cascade, sealed text not null)",
];

/** Format 1 bound a value to its row's id alone, so it would also open in another table's row of that id. */
async function bindSealedValuesToTables(db: Kysely<Tables>, keyring: Keyring): Promise<void> {
  const keyId = (await db.selectFrom("hub").select("current_key_id").executeTakeFirst())?.current_key_id;
  if (keyId === undefined) return;
  // Throws if the key is missing or another hub's.
  keyring.textOf(keyId);
  for (const table of ["assets", "servers", "attachments", "agents", "processes", "jobs", "connections"] as const) {
    // An attachment may be a whole OpenAPI document.
    const pageSize = table === "attachments" ? 1 : 100;
    const all = db.selectFrom(table).select(["id", "sealed"]).orderBy("id").limit(pageSize);
    for (let page = await all.execute(), last = page.at(-1); last; last = page.at(-1)) {
      for (const { id, sealed } of page) {
        // A damaged value stays as it is, and does not keep the rest of the hub from opening.
        const value = await keyring.unseal(id, sealed).catch(() => undefined);
        if (value === undefined) continue;
        const rebound = await keyring.seal(keyId, `${table}/${id}`, value);
        await db.updateTable(table).set({ sealed: rebound }).where("id", "=", id).execute();
      }
      page = await all.where("id", ">", last.id).execute();
    }
  }
}

/** Each holds until its server is next updated or called. */
async function moveStatusesToHealth(db: Kysely<Tables>, keyring: Keyring): Promise<void> {
  const keyId = (await db.selectFrom("hub").select("current_key_id").executeTakeFirst())?.current_key_id;
  if (keyId === undefined) return;
  type Row = { id: string; etag: string; updated_at: string; last_failure: string | null };
  const { rows } = await sql<Row>`select id, etag, updated_at, last_failure from servers
    where status = 1 or last_failure is not null`.execute(db);
  for (const { id, etag, updated_at, last_failure } of rows) {
    const { at = updated_at, message, stderr } = JSON.parse(last_failure ?? "{}");
    const fault = message && { state: "failing", summary: "The last attempt to reach it failed.", message, stderr };
    // Format 1 had one status, whoever's connection it was seen with.
    const own = await db.selectFrom("user_connections").select("user_id").where("target_id", "=", id).execute();
    for (const { user_id } of [{ user_id: null }, ...own]) {
      const row = { id: user_id ? `${id} ${user_id}` : id, target_id: id, user_id };
      const sealed = await keyring.seal(keyId, `health/${row.id}`, { fingerprint: etag, at, since: at, fault });
      await db
        .insertInto("health")
        .values({ ...row, sealed })
        .execute();
    }
  }
}

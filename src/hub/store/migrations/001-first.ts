const inFolder = "id text primary key, folder_key text not null references folders (id), sealed text not null";

const registration = `${inFolder}, slug text not null, slug_key text not null, name text not null,
  description text not null, is_active integer not null, connection_id text references connections (id),
  etag text not null, created_at text not null, created_by text not null, updated_at text not null`;

export const first = [
  `create table hub (revision bigint not null, key_id text not null, organization_id text not null,
    tenant_id text not null, owner_id text not null, public_url text not null, is_url_given integer not null,
    settings text not null)`,

  `create table replicas (id text primary key, url text not null, key_ids text not null, lease_until text not null,
    sealed text not null)`,

  `create table users (id text primary key, name text not null, name_key text not null unique,
    is_admin integer not null, created_at text not null)`,

  `create table folders (id text primary key, number text not null unique, parent_id text references folders (id),
    name text not null, path text not null, path_key text not null unique, description text not null)`,

  `create table grants (user_id text not null references users (id) on delete cascade,
    folder_key text not null references folders (id) on delete cascade, role text not null,
    primary key (user_id, folder_key))`,

  `create table tokens (id text primary key, user_id text not null references users (id) on delete cascade,
    kind text not null, name text not null, hash text not null unique,
    parent_id text references tokens (id) on delete cascade, created_at text not null, expires_at text)`,
  "create index tokens_by_user on tokens (user_id)",
  "create index tokens_by_parent on tokens (parent_id)",

  `create table assets (${inFolder}, number text not null unique, name text not null, name_key text not null,
    type text not null, description text not null, unique (folder_key, name_key))`,

  `create table connections (${inFolder}, name text not null, connector text not null, state text not null,
    owner_id text not null, is_personal integer not null, lease_until text, created_at text not null,
    updated_at text not null)`,

  `create table user_connections (target_id text not null,
    user_id text not null references users (id) on delete cascade, connection_id text not null,
    primary key (target_id, user_id))`,

  `create table servers (${registration}, type text not null, version text not null, pin_tools integer not null,
    isolation text not null, status integer not null, last_failure text, tool_count integer not null,
    restarts integer not null, unique (folder_key, slug_key))`,

  "create table attachments (id text primary key references servers (id) on delete cascade, sealed text not null)",

  `create table tools (id text primary key, server_id text not null references servers (id) on delete cascade,
    position integer not null, definition text not null, resource text,
    created_at text not null, updated_at text not null, unique (server_id, position))`,

  `create table agents (${registration}, updated_by text not null, unique (folder_key, slug_key))`,

  `create table processes (${inFolder}, number text not null unique, name text not null, name_key text not null,
    category text not null, description text not null, input_schema text, output_schema text,
    timeout_seconds integer not null, unique (folder_key, name_key))`,

  `create table jobs (${inFolder}, number text not null unique, kind text not null, target_id text not null,
    name text not null, state text not null, started_by text not null, lease_until text not null,
    created_at text not null, started_at text, ended_at text)`,
  "create index jobs_by_folder on jobs (folder_key, created_at)",
  "create index jobs_by_end on jobs (ended_at)",

  `create table calls (at text not null, user_id text not null, user_name text not null, folder_key text not null,
    server text not null, tool text not null, duration_ms double precision not null, outcome text not null)`,
  "create index calls_by_time on calls (at)",
  "create index calls_by_folder on calls (folder_key, at)",
];

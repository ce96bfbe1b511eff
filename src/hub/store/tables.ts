// Rows as both SQLite and PostgreSQL hold them: times are ISO text, booleans 0 or 1, JSON is text.
// A `*_key` column is the name beside it folded for comparison. A `number` is the numeric id that Orchestrator's
// routes want, as text. A `sealed` column is JSON, encrypted and bound to its table and its row's `id`.

export interface Tables {
  schema_version: { version: number };
  hub: {
    /** Rises with every change of configuration. */
    revision: number;
    /** The key that everything is encrypted with. */
    current_key_id: string;
    organization_id: string;
    tenant_id: string;
    /** The admin that commands on the hub's own machine act as. */
    owner_id: string;
    public_url: string;
    /** Whether it came from `--public-url`, rather than being where the hub happened to listen. */
    is_url_given: number;
    settings: string;
  };
  /** The replicas on a shared database. `sealed` holds the secret that the others need to connect to `url`. */
  replicas: { id: string; url: string; key_ids: string; lease_until: string; sealed: string };
  /** The replica that runs each child or upstream session. `id` is a hash of its key in the pool. */
  homes: { id: string; replica_id: string };
  users: {
    id: string;
    name: string;
    name_key: string;
    is_admin: number;
    created_at: string;
    /** For someone who came by single sign-on: when their access ends unless the provider confirms them again. */
    confirmed_until: string | null;
    /** 1 if the provider may have them in groups that `claimed_groups` lacks. */
    has_unknown_groups: number | null;
  };
  /** Who a user is at a sign-in provider. Its id is the user's, and `sealed` holds their refresh token. */
  identities: {
    id: string;
    issuer: string;
    subject: string;
    /** Only one that the provider has verified. */
    email: string | null;
    /** When to ask the provider about them next. Null while there is no refresh token to ask with. */
    check_at: string | null;
    sealed: string;
  };
  /** The sign-in provider. It has one row, or none. */
  sso: { id: string; sealed: string };
  /** Whoever has `claim` in `claimed_groups` is a member, as are those in `group_members`. */
  user_groups: { id: string; name: string; name_key: string; claim: string; is_admin: number; created_at: string };
  group_members: { user_id: string; group_id: string };
  claimed_groups: { user_id: string; claim: string };
  group_grants: { group_id: string; folder_key: string; role: Tables["grants"]["role"] };
  grants: { user_id: string; folder_key: string; role: "reader" | "user" | "editor" };
  tokens: {
    id: string;
    user_id: string;
    /** A `link` signs in to the console once, and becomes a `session`. A `grant` is an OAuth client's. */
    kind: "api" | "link" | "session" | "grant";
    name: string;
    hash: string;
    /** The token that this one was made with; revoking it revokes this one. */
    parent_id: string | null;
    created_at: string;
    expires_at: string | null;
    /** The one URL that it is good for, as `access/scope.ts` writes it. */
    scope: string | null;
  };
  /** The rest of a token of kind `grant`, whose id it has. */
  oauth_grants: {
    id: string;
    client_id: string;
    redirect_uri: string;
    refresh_hash: string;
    /** Of the refresh token before that one. Together with `salt`, that token yields its successor. */
    previous_hash: string | null;
    salt: string;
  };
  oauth_access_tokens: { hash: string; grant_id: string; expires_at: string };
  /** What a user has consented to, for the few minutes in which the client may collect it. */
  oauth_codes: {
    hash: string;
    user_id: string;
    /** The token that the grant will end with. */
    parent_id: string | null;
    client_id: string;
    client_name: string;
    redirect_uri: string;
    code_challenge: string;
    scope: string;
    expires_at: string;
    grant_expires_at: string;
    /** Set once it has been used. */
    grant_id: string | null;
  };
  folders: {
    id: string;
    number: string;
    parent_id: string | null;
    name: string;
    path: string;
    path_key: string;
    description: string;
  };
  assets: InFolder & { number: string; name: string; name_key: string; type: string; description: string };
  servers: RegistrationRow & {
    type: string;
    version: string;
    pin_tools: number;
    tool_filter: string | null;
    rules: string | null;
    read_only_marks: string | null;
    accepted_read_only: string | null;
    /** 1 if it has a row in `guardrails`. */
    is_guarded: number | null;
    isolation: string;
    tool_count: number;
    restarts: number;
    forced_restarts: number;
  };
  /** The last check of a server or an agent. `user_id` is set if it was made with that user's own connection. */
  health: { id: string; target_id: string; user_id: string | null; sealed: string };
  /** Some lines of a server's log. `position` is the size of all that the server has logged, up to their end. */
  logs: { id: string; server_id: string; position: number; sealed: string };
  /** Why calls failed. Many calls may share one. */
  reasons: { id: string; at: string; sealed: string };
  /** `included` and `excluded` are JSON lists of globs. */
  toolsets: {
    id: string;
    folder_key: string;
    slug: string;
    slug_key: string;
    description: string;
    included: string;
    excluded: string;
    mode: "auto" | "direct" | "search";
    etag: string;
    created_at: string;
    updated_at: string;
  };
  /** A server's prompts, resources and templates as last listed: those of one user, or with none, of everyone. */
  catalogs: { id: string; server_id: string; user_id: string | null; sealed: string };
  /** What a server keeps that is too large to read with its settings. Its id is the server's. */
  attachments: { id: string; sealed: string };
  /** All of a server's guardrails. Its id is the server's. */
  guardrails: { id: string; sealed: string };
  /** `integrity` is null while a package is being stored or removed. `sha256` is that of its bundle. */
  packages: { id: string; integrity: string | null; sha256: string; manifest: string };
  /** A package's bundle, in base64. */
  package_chunks: { package_id: string; position: number; data: string };
  /** What keeps a package: a server, or a lease that expires. */
  package_uses: { id: string; package_id: string; server_id: string | null; expires_at: string | null };
  tools: {
    id: string;
    server_id: string;
    position: number;
    /** As `tools/list` shows it. */
    definition: string;
    /** For a hand-picked process: which one, and how it was described. */
    resource: string | null;
    created_at: string;
    updated_at: string;
  };
  agents: RegistrationRow & { updated_by: string };
  processes: InFolder & {
    number: string;
    name: string;
    name_key: string;
    category: string;
    description: string;
    input_schema: string | null;
    output_schema: string | null;
    timeout_seconds: number;
  };
  jobs: InFolder & {
    number: string;
    /** A `process` job runs a process; a `refresh` job reads a server's tools. */
    kind: "process" | "refresh";
    target_id: string;
    name: string;
    state: string;
    started_by: string;
    /** While it is unfinished, its runner keeps this in the future. */
    lease_until: string;
    created_at: string;
    started_at: string | null;
    ended_at: string | null;
  };
  connections: InFolder & {
    name: string;
    connector: string;
    state: string;
    owner_id: string;
    is_personal: number;
    /** Until when one process has the sole right to refresh its tokens. */
    lease_until: string | null;
    created_at: string;
    updated_at: string;
  };
  /** `target_id` is a server's or an agent's. */
  user_connections: { target_id: string; user_id: string; connection_id: string };
  /** A call that a rule holds. `fingerprint` stands for its caller, server, tool and arguments. */
  approvals: {
    id: string;
    fingerprint: string;
    server_id: string;
    user_id: string;
    tool: string;
    rule: string;
    state: "pending" | "approved" | "denied";
    created_at: string;
    expires_at: string;
    sealed: string;
  };
  /** How many calls a user has made under a limit, in the period that ends at `ends_at`. */
  rate_windows: { server_id: string; user_id: string; rule: string; ends_at: string; calls: number };
  /** A call that passed the rules and got `input_required`. It lets one retry through. */
  open_rounds: { id: string; fingerprint: string; expires_at: string };
  audit: {
    /** Orders the rows of one millisecond. */
    position: number;
    at: string;
    user_name: string | null;
    token: string | null;
    action: string;
    target: string;
    folder_key: string | null;
    fields: string;
    detail: string | null;
  };
  calls: {
    at: string;
    user_id: string;
    user_name: string;
    folder_key: string;
    server: string;
    tool: string;
    duration_ms: number;
    outcome: string;
    verdicts: string | null;
    protocol: "mcp" | "a2a";
    reason_id: string | null;
    token: string | null;
    client: string | null;
  };
}

interface InFolder {
  id: string;
  folder_key: string;
  sealed: string;
}

export interface RegistrationRow extends InFolder {
  slug: string;
  slug_key: string;
  name: string;
  description: string;
  is_active: number;
  connection_id: string | null;
  etag: string;
  created_at: string;
  created_by: string;
  updated_at: string;
}

/** The tables that have a `sealed` column. */
export const sealedTables = [
  "assets",
  "servers",
  "attachments",
  "catalogs",
  "guardrails",
  "agents",
  "processes",
  "jobs",
  "connections",
  "replicas",
  "approvals",
  "health",
  "logs",
  "reasons",
  "sso",
  "identities",
] as const;

export type SealedTable = (typeof sealedTables)[number];

/** The associated data of an encrypted value, so that it decrypts only in its own row. */
export function placeOf(table: SealedTable, rowId: string): string {
  return `${table}/${rowId}`;
}

export function foldName(name: string): string {
  return name.normalize().toLowerCase();
}

export function newIds(): { id: string; number: string } {
  const id = crypto.randomUUID();
  return { id, number: String(Number.parseInt(id.slice(-12), 16)) };
}

export function now(offsetMs = 0): string {
  return new Date(Date.now() + offsetMs).toISOString();
}

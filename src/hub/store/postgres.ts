import { readFileSync } from "node:fs";
import { type CompiledQuery, type Kysely, sql } from "kysely";
import { Lanes } from "../../children/lanes.ts";
import { Failure, invalidField, messageOf } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import type { Driver } from "./driver.ts";
import { explainFault, writersAhead } from "./postgres-faults.ts";
import { openPool } from "./postgres-pool.ts";
import { RevisionWatch, revisionChannel } from "./postgres-revision.ts";
import type { Tables } from "./tables.ts";

/** Any number will do that other programs are unlikely to choose: this is "uip" in ASCII. */
const schemaLock = 0x756970;
const deadlineMs = 25_000;

export class PostgresDriver implements Driver {
  readonly db: Kysely<Tables>;
  readonly location: string;
  readonly isShared = true;
  readonly #watch: RevisionWatch;
  /** Fewer than the pool has connections, so that some are always left for requests. */
  readonly #scans = new Lanes(3);
  readonly #writers = new Lanes();

  constructor(url: string, log: Log, trustMs = 30_000) {
    const { location, options } = parseDatabaseUrl(url);
    this.location = location;
    this.db = openPool(options, { connections: 8, deadlineMs }).db;
    this.#watch = new RevisionWatch(options, log, trustMs);
  }

  revision(): number {
    return this.#watch.current;
  }

  catchUp(): Promise<void> {
    return this.#watch.poll();
  }

  sharedRevision(): number {
    return this.#watch.seen;
  }

  async announce(transaction: Kysely<Tables>, revision: number): Promise<void> {
    await sql`select pg_notify(${revisionChannel}, ${String(revision)})`.execute(transaction);
  }

  committed(revision: number): void {
    this.#watch.heard(revision);
  }

  async scan<Row>(userId: string, query: CompiledQuery<Row>): Promise<Row[]> {
    using _place = await this.#scans.enter(userId);
    return (await this.db.executeQuery(query)).rows;
  }

  /**
   * If this replica hangs, each of its transactions that waits in the database gets the writers' lock in turn, and keeps
   * it until it times out. So only one is sent at a time.
   */
  async turnToWrite(): Promise<Disposable> {
    const askedAt = Date.now();
    const turn = await this.#writers.enter();
    if (Date.now() - askedAt < deadlineMs) return turn;
    turn[Symbol.dispose]();
    throw writersAhead();
  }

  async hasTable(db: Kysely<Tables>, name: string): Promise<boolean> {
    const { rows } =
      await sql`select 1 from pg_tables where schemaname = current_schema() and tablename = ${name}`.execute(db);
    return rows.length > 0;
  }

  async lockSchema(transaction: Kysely<Tables>): Promise<void> {
    await sql`select pg_advisory_xact_lock(${sql.lit(schemaLock)})`.execute(transaction);
    const { rows } = await sql`select 1 where current_setting('server_encoding') = 'UTF8'`.execute(transaction);
    if (rows.length > 0) return;
    throw new Failure("configuration_error", `The database at ${this.location} cannot hold all of Unicode.`, {
      instructions: "Create one with 'createdb --encoding UTF8 --template template0'.",
    });
  }

  /** Text then sorts and compares as in SQLite, whatever the database's language. */
  inDialect(statement: string): string {
    return statement.replace(/\btext\b/g, 'text collate "C"');
  }

  explain(error: unknown): Failure | undefined {
    // Leave out the location once the hub is up, since unauthenticated callers may see this.
    return explainFault(error, this.#watch.hasAnswered ? undefined : this.location);
  }

  async close(): Promise<void> {
    await Promise.all([this.#watch.close(), this.db.destroy()]);
  }
}

interface DatabaseAddress {
  /** For messages; it holds no password. */
  location: string;
  options: Bun.SQL.PostgresOrMySQLOptions;
}

export function parseDatabaseUrl(typed: string): DatabaseAddress {
  const url = URL.parse(typed.trim());
  // A password with a bare / ? or # spills into the later parts, and would be shown with them.
  const hasSpilled = url && /@/.test(url.pathname + url.search + url.hash);
  if (!url || !/^postgres(?:ql)?:$/.test(url.protocol) || hasSpilled || !/^\/[^/%]+$/.test(url.pathname)) {
    throw invalidField(
      "The database URL",
      "must be like postgres://user:password@host:5432/database.",
      "Name the database, and percent-encode any of / ? # @ % in the password, and @ in a parameter.",
    );
  }
  const rootCertificate = url.searchParams.get("sslrootcert") || process.env.PGSSLROOTCERT;
  url.searchParams.delete("sslrootcert");
  const ca = rootCertificate && rootCertificate !== "system" ? readCertificates(rootCertificate) : undefined;
  // As in psql, TLS is tried by default, and `require` checks a named CA. Unlike psql, the default mode checks it too.
  const mode = url.searchParams.get("sslmode") || process.env.PGSSLMODE || (rootCertificate ? "verify-full" : "prefer");
  url.searchParams.set("sslmode", rootCertificate && mode === "require" ? "verify-ca" : mode);
  return {
    location: `postgres://${url.host}${url.pathname}`,
    options: {
      url,
      // Named apart, since Bun would let PGDATABASE override the URL.
      database: url.pathname.slice(1),
      connection: { application_name: "uip" },
      connectionTimeout: 5,
      // A named statement stays on one server connection, and a pooler such as PgBouncer hands out any of them.
      prepare: false,
      ...(ca && mode !== "disable" && { tls: { ca } }),
    },
  };
}

function readCertificates(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    throw invalidField("sslrootcert", `cannot be read: ${messageOf(error)}.`, "Give the path of the CA's certificate.");
  }
  if (text.includes("-----BEGIN CERTIFICATE-----")) return text;
  throw invalidField("sslrootcert", `${path} holds no PEM certificate.`, "Convert it with 'openssl x509 -in <file>'.");
}

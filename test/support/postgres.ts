import { chownSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SQL } from "bun";
import { reservePort } from "./ports.ts";
import { until } from "./until.ts";

const debian = "/usr/lib/postgresql";
const initdb =
  Bun.which("initdb") ??
  (existsSync(debian)
    ? [...new Bun.Glob("*/bin/initdb").scanSync({ cwd: debian, absolute: true })].sort().at(-1)
    : undefined);

/** For `describe.if`. */
export const hasPostgres = initdb !== undefined;

if (!hasPostgres) {
  if (process.env.CI === "true") throw new Error("PostgreSQL is not installed, and CI must test against it.");
  console.warn("PostgreSQL is not installed: skipping the tests that need it.");
}

const pgbouncer = Bun.which("pgbouncer", { PATH: `${process.env.PATH}:/usr/sbin` });

/** For `test.if`. In CI the test runs, and fails if PgBouncer is missing. */
export const hasPgBouncer = pgbouncer !== null || process.env.CI === "true";

const password = "pg-s3cret/with@signs";

/** A PostgreSQL server of a test's own, on loopback. Use it with `await using`. */
export class Postgres {
  readonly #directory = mkdtempSync(join(tmpdir(), "uip-pg-"));
  readonly #data = join(this.#directory, "data");
  /** PostgreSQL refuses to run as root. */
  readonly #account = process.getuid?.() === 0 ? accountOf("postgres") : undefined;
  readonly port = reservePort();
  #server?: Bun.Subprocess;
  #databases = 0;

  static async start() {
    const postgres = new Postgres();
    await postgres.#initialize();
    await postgres.start();
    return postgres;
  }

  url(database: string) {
    return `postgres://uip:${encodeURIComponent(password)}@127.0.0.1:${this.port}/${database}`;
  }

  /** The URL of a new, empty database. Like most real ones, it sorts text by the rules of a language. */
  async createDatabase(options = "locale_provider icu icu_locale 'en'") {
    const name = `hub_${++this.#databases}`;
    await query(this.url("postgres"), `create database ${name} template template0 ${options}`);
    return this.url(name);
  }

  async start() {
    // A test loses processes and never the machine, so what was written need not reach the disk.
    const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "shared_buffers=16MB"];
    const flags = settings.flatMap((setting) => ["-c", setting]);
    const server = this.#spawn("postgres", "-D", this.#data, "-p", String(this.port), ...flags);
    this.#server = server;
    for (let tries = 0; tries < 600 && server.exitCode === null; tries++) {
      if (await query(this.url("postgres"), "select 1").catch(() => undefined)) return;
      await Bun.sleep(50);
    }
    throw new Error(`PostgreSQL did not start:\n${this.#log()}`);
  }

  /** Restarts it with a certificate for `localhost` from a new CA. Returns the path of the CA's certificate. */
  async useTls() {
    const openssl = (words: string) =>
      Bun.spawnSync(["openssl", "req", "-x509", "-nodes", ...words.split(" ")], { ...this.#account, cwd: this.#data });
    const newKey = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";
    openssl(`${newKey} -subj /CN=Private -keyout ca.key -out ca.crt`);
    openssl(
      `${newKey} -subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false -CA ca.crt -CAkey ca.key -keyout server.key -out server.crt`,
    );
    await query(this.url("postgres"), "alter system set ssl = on");
    await this.crash();
    await this.start();
    return join(this.#data, "ca.crt");
  }

  /** PgBouncer in transaction mode, in front of the database at `url`. Use it with `await using`. */
  async pooler(url: string) {
    const port = reservePort();
    const [config, users] = [join(this.#directory, "pgbouncer.ini"), join(this.#directory, "users")];
    writeFileSync(users, `"uip" "${password}"\n`, { mode: 0o644 });
    const lines = [
      ...["[databases]", `* = host=127.0.0.1 port=${this.port}`, "[pgbouncer]", "listen_addr = 127.0.0.1"],
      ...[`listen_port = ${port}`, "unix_socket_dir =", "auth_type = scram-sha-256", `auth_file = ${users}`],
      ...["pool_mode = transaction", "default_pool_size = 3", "server_round_robin = 1"],
    ];
    writeFileSync(config, `${lines.join("\n")}\n`, { mode: 0o644 });
    const child = Bun.spawn([pgbouncer ?? "pgbouncer", config], { ...this.#account, stderr: "ignore" });
    const pooled = url.replace(`:${this.port}/`, `:${port}/`);
    await until(() => query(pooled, "select 1").catch(() => undefined));
    return {
      url: pooled,
      async [Symbol.asyncDispose]() {
        child.kill("SIGKILL");
        await child.exited;
      },
    };
  }

  /** Ends it as a crash would, with no checkpoint: the next start recovers from its log. */
  async crash() {
    this.#server?.kill("SIGQUIT");
    await this.#server?.exited;
  }

  async [Symbol.asyncDispose]() {
    await this.crash();
    rmSync(this.#directory, { recursive: true, force: true });
  }

  async #initialize() {
    const passwordFile = join(this.#directory, "password");
    writeFileSync(passwordFile, password, { mode: 0o644 });
    if (this.#account) chownSync(this.#directory, this.#account.uid, this.#account.gid);
    const flags = ["--username=uip", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"];
    const { exited } = this.#spawn("initdb", this.#data, `--pwfile=${passwordFile}`, ...flags);
    if ((await exited) !== 0) throw new Error(`initdb failed:\n${this.#log()}`);
  }

  #spawn(program: string, ...args: string[]) {
    return Bun.spawn([join(initdb ?? "", "..", program), ...args], {
      ...this.#account,
      cwd: this.#directory,
      env: { LC_ALL: "C" },
      stdout: "ignore",
      stderr: Bun.file(join(this.#directory, "log")),
    });
  }

  #log() {
    return readFileSync(join(this.#directory, "log"), "utf8");
  }
}

export async function query(url: string, statement: string) {
  await using sql = new SQL({ url, max: 1, prepare: false });
  return [...(await sql.unsafe(statement))];
}

function accountOf(user: string) {
  const id = (flag: string) => Number(Bun.spawnSync(["id", flag, user]).stdout);
  return { uid: id("-u"), gid: id("-g") };
}

import { expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { sql } from "kysely";
import { hubRoutes } from "../../../src/api/routes/hub.ts";
import { jobRoutes } from "../../../src/api/routes/jobs.ts";
import { processRoutes } from "../../../src/api/routes/processes.ts";
import { tokenRoutes, userRoutes } from "../../../src/api/routes/users.ts";
import { uipath } from "../../../src/api/server-types/uipath.ts";
import { handlePublic } from "../../../src/hub/http/app.ts";
import { choosePublicUrl } from "../../../src/hub/http/public-url.ts";
import { registerReplica } from "../../../src/hub/replicas/records.ts";
import { parseDatabaseUrl } from "../../../src/hub/store/postgres.ts";
import { system } from "../../../src/hub/store/store.ts";
import { RawClient } from "../../support/gateway.ts";
import { anyChange, hubKey, Site, withPostgres } from "../../support/hubs.ts";
import { reservePort } from "../../support/ports.ts";
import { hasPgBouncer, Postgres, query } from "../../support/postgres.ts";
import { Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const ana = { id: "ana", name: "ana", name_key: "ana", is_admin: 0, created_at: "" };

test("a database URL is never shown with its password, however it is mistyped", () => {
  expect(parseDatabaseUrl(" postgresql://u:hunter2@db:6432/hub?password=hunter2\n").location).toBe(
    "postgres://db:6432/hub",
  );
  const mistyped = [
    "u:hunter2@db/hub",
    "mysql://u:hunter2@db/hub",
    "postgres://u:hunter2@db",
    "postgres://u:12/hunter2@db/hub",
    "postgres://u:12/hunter2?@db/hub",
    "postgres://u:a@b/hunter2?@db/hub",
    "postgres://u:hunter2#@db/hub",
  ];
  for (const url of mistyped) {
    expect(() => parseDatabaseUrl(url)).toThrow(
      /^The database URL: must be like postgres:\/\/user:password@host:5432\/database\.$/,
    );
  }
});

withPostgres("PostgreSQL", (postgres) => {
  const newSite = async (options?: string) => new Site(await postgres().createDatabase(options));

  test("hubs that start together migrate and found once", async () => {
    await using site = await newSite();
    const hubs = await Promise.all([1, 2, 3, 4].map(() => site.open()));
    expect(hubs.filter(({ created }) => created)).toHaveLength(1);
    expect(new Set(hubs.map(({ hub }) => hub.store.identity.ownerId)).size).toBe(1);
  });

  test("what keeps a hub from opening is named", async () => {
    const url = await postgres().createDatabase();
    const foreign = await postgres().createDatabase();
    await query(foreign, "create table users (email text)");
    const cases: [url: string, keys: string, message: string][] = [
      [url.replace(/:\d+\//, `:${reservePort()}/`), hubKey, "cannot be reached"],
      [url.replace("s3cret", "wrong"), hubKey, "refused the login"],
      [`${url}_typo`, hubKey, "does not exist"],
      [`${url}?sslmode=require`, hubKey, "cannot be reached over TLS"],
      [url, "", "needs UIP_HUB_KEY"],
      [foreign, hubKey, "holds tables that are not a hub's"],
      [await postgres().createDatabase("encoding 'LATIN1'"), hubKey, "cannot hold all of Unicode"],
    ];
    for (const [databaseUrl, keys, message] of cases) {
      await using site = new Site(databaseUrl);
      const failure = await site.open(keys).catch((error) => error);
      expect([failure.name, failure.message]).toEqual(["Failure", expect.stringContaining(message)]);
      expect(failure.message).not.toContain("s3cret");
    }
  });

  test("a transaction that PostgreSQL has given up is not acknowledged", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    for (const mishap of ["select 1 / 0", "select pg_terminate_backend(pg_backend_pid())"]) {
      const heedless = store.change(system, anyChange, async ({ db }) => {
        await db.insertInto("users").values(ana).execute();
        await sql
          .raw(mishap)
          .execute(db)
          .catch(() => {});
      });
      await expect(heedless).rejects.toThrow();
    }
    expect(await store.db.selectFrom("users").select("name").execute()).toEqual([{ name: "admin" }]);
  });

  test("a commit waits for the disk, and writers for each other, whatever the database's defaults", async () => {
    await using site = new Site(
      `${await postgres().createDatabase()}?synchronous_commit=off&default_transaction_isolation=serializable`,
    );
    const { store } = (await site.open()).hub;
    const settings = sql`select current_setting('synchronous_commit') as commits, current_setting('transaction_isolation') as reads`;
    expect((await settings.execute(store.db)).rows).toEqual([{ commits: "off", reads: "serializable" }]);
    expect((await store.change(system, anyChange, ({ db }) => settings.execute(db))).rows).toEqual([
      { commits: "on", reads: "read committed" },
    ]);
  });

  test("a replica sends one write at a time, so if it hangs the others wait out only that one", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    const [begun, hang] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const writes = [1, 2, 3, 4].map(() =>
      store.change(system, anyChange, async ({ db }) => {
        begun.resolve();
        await hang.promise;
        return (await sql`select current_setting('idle_in_transaction_session_timeout') as limit`.execute(db)).rows;
      }),
    );
    const open = () =>
      query(
        site.databaseUrl ?? "",
        `select state from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and (state like 'idle in%' or wait_event_type = 'Lock')`,
      );
    await begun.promise;
    await Bun.sleep(200);
    expect(await open()).toEqual([{ state: "idle in transaction" }]);
    hang.resolve();
    expect(await Promise.all(writes)).toEqual(Array(4).fill([{ limit: "10s" }]));
  });

  test.if(hasPgBouncer)(
    "replicas start, write and follow each other through PgBouncer in transaction mode",
    async () => {
      await using pooler = await postgres().pooler(await postgres().createDatabase());
      await using site = new Site(pooler.url);
      const [one, other] = await Promise.all([site.open(), site.open()]);
      const names = Array.from({ length: 20 }, (_, n) => `user${n}`);
      await Promise.all(
        names.flatMap((name, n) => [
          (n % 2 ? one : other).send(userRoutes.create, { body: { name } }),
          one.send(jobRoutes.list, { query: { $top: n } }),
        ]),
      );
      expect(await other.send(userRoutes.list, {})).toHaveLength(21);
      const before = other.hub.store.revision();
      await one.hub.store.change(system, anyChange, async () => {});
      await until(() => other.hub.store.revision() > before);
    },
  );

  test("a private CA is named as the cause, and is trusted with sslrootcert", async () => {
    await using secure = await Postgres.start();
    const ca = await secure.useTls();
    const byAddress = await secure.createDatabase();
    const url = byAddress.replace("127.0.0.1", "localhost");
    const otherCa = join(ca, "../other.crt");
    writeFileSync(otherCa, rootCertificates[0] ?? "");
    const outcome = async (databaseUrl: string) => {
      await using site = new Site(databaseUrl);
      try {
        const { db } = (await site.open()).hub.store;
        return JSON.stringify((await sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`.execute(db)).rows);
      } catch (failure: any) {
        return `${failure.message} ${failure.details.instructions}`;
      }
    };
    const [encrypted, untrusted] = [/"ssl":true/, /CA that is not trusted.*sslrootcert/];
    const cases: [string, RegExp][] = [
      [`${url}?sslmode=verify-full`, untrusted],
      [`${url}?sslmode=verify-full&sslrootcert=${ca}`, encrypted],
      [`${url}?sslrootcert=${ca}`, encrypted],
      [`${url}?sslrootcert=${otherCa}`, untrusted],
      [`${url}?sslrootcert=system`, untrusted],
      [`${url}?sslmode=require`, encrypted],
      [`${url}?sslmode=require&sslrootcert=${otherCa}`, untrusted],
      [`${byAddress}?sslmode=verify-full&sslrootcert=${ca}`, /certificate for another name/],
      [`${byAddress}?sslmode=verify-ca&sslrootcert=${ca}`, encrypted],
      [`${url}?sslrootcert=${ca}.typo`, /sslrootcert: cannot be read/],
    ];
    for (const [given, expected] of cases) expect(`${given} ${await outcome(given)}`).toMatch(expected);
  });

  test("a change is announced as it commits", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await using listener = new Bun.SQL(site.databaseUrl ?? "");
    const heard: string[] = [];
    await listener.listen("uip_revision", (revision) => heard.push(revision));
    await store.change(system, anyChange, () => Promise.reject(new Error("rolled back"))).catch(() => {});
    await store.write(system, async () => {});
    await store.change(system, anyChange, async () => {});
    await store.change(system, anyChange, async () => {});
    await until(() => heard.includes("2"));
    expect(heard).toEqual(["1", "2"]);
  });

  test("a revision that nobody announced is noticed, even an earlier one, as after a restore", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await store.change(system, anyChange, async () => {});
    await store.driver.catchUp?.();
    const before = store.revision();
    await query(site.databaseUrl ?? "", "update hub set revision = 0");
    await until(() => store.revision() > before);
  });

  test("replicas that have seen different numbers of changes agree on the revision", async () => {
    await using site = await newSite();
    const { store: early } = (await site.open()).hub;
    for (const _ of [1, 2, 3]) await early.change(system, anyChange, async () => {});
    const { store: late } = (await site.open()).hub;
    await late.change(system, anyChange, async () => {});
    await early.driver.catchUp?.();
    expect([early, late].map(({ driver }) => driver.sharedRevision?.())).toEqual([4, 4]);

    // Late news of a commit empties the cache, in case the database has gone back, but is not passed on.
    const before = early.revision();
    early.driver.committed(3);
    expect([early.revision() > before, early.driver.sharedRevision?.()]).toEqual([true, 4]);
  });

  test("replicas keep a public URL that one of them was given", async () => {
    await using site = await newSite();
    const { hub } = await site.open();
    expect(await choosePublicUrl(hub, undefined, "http://127.0.0.1:1")).toBe("http://127.0.0.1:1");
    expect(await choosePublicUrl(hub, undefined, "http://127.0.0.1:2")).toBe("http://127.0.0.1:2");
    await registerReplica(hub.store, { id: "first", url: "http://127.0.0.1:2", secret: "s" });
    expect(await choosePublicUrl(hub, undefined, "http://127.0.0.1:3")).toBe("http://127.0.0.1:2");
    expect(await choosePublicUrl(hub, "https://hub.test", "http://127.0.0.1:3")).toBe("https://hub.test");
    await hub.store.db.deleteFrom("replicas").execute();
    expect(await choosePublicUrl(hub, undefined, "http://127.0.0.1:4")).toBe("https://hub.test");
  });

  test("a job that ends while the database is away keeps its result", async () => {
    await using site = await newSite();
    const { send, shared: folderKey } = await site.open();
    await using machine = new Machine();
    const cwd = machine.directory;
    const script = `-c "touch started; until [ -e go ]; do sleep 0.05; done; echo 42; touch ended"`;
    await send(processRoutes.create, {
      folderKey,
      body: { name: "Wait", category: "automation", command: "sh", arguments: script, cwd },
    });
    const { value } = await send(jobRoutes.start, { folderKey, body: { startInfo: { ReleaseName: "Wait" } } });
    await until(() => existsSync(join(cwd, "started")));
    await postgres().crash();
    writeFileSync(join(cwd, "go"), "");
    await until(() => existsSync(join(cwd, "ended")));
    await postgres().start();
    const job = () => send(jobRoutes.get, { params: { key: value[0]?.Key ?? "" } });
    await until(async () => (await job()).EndTime);
    expect(await job()).toMatchObject({ State: "Successful", OutputArguments: "42" });
  });

  test("a hub that has lost the database for long honours no token, ends its streams, and resumes when it is back", async () => {
    await using site = await newSite();
    // Migrating may take longer than the second hub trusts what it has read.
    await site.open();
    const { hub, send, as, shared } = await site.open(hubKey, site.driver(2000));
    const { token } = await send(tokenRoutes.create, { body: { name: "laptop" } });
    const me = () => as(token)(hubRoutes.me, {});
    await me();
    const { mcpUrl } = await send(uipath.create, { folderKey: shared, body: { server: { name: "Empty" }, tools: [] } });
    using listener = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      idleTimeout: 0,
      fetch: (request) => handlePublic(hub, request),
    });
    const { url, headers } = await RawClient.legacy(listener.url.origin + new URL(mcpUrl).pathname, token);
    const stream = await fetch(url, { headers });
    expect(stream.status).toBe(200);

    await postgres().crash();
    await expect(send(userRoutes.create, { body: { name: "ana" } })).rejects.toThrow(
      /^The hub's database cannot be reached/,
    );
    await until(() =>
      me().then(
        () => false,
        ({ message }) => message.includes("has lost the hub's database"),
      ),
    );
    await stream.text();
    await postgres().start();
    await until(me);
  });
});

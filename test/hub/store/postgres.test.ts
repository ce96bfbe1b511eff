import { expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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
import { hubKey, Site, withPostgres } from "../../support/hubs.ts";
import { reservePort } from "../../support/ports.ts";
import { query } from "../../support/postgres.ts";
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
      const heedless = store.change(system, async ({ db }) => {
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
    expect((await store.change(system, ({ db }) => settings.execute(db))).rows).toEqual([
      { commits: "on", reads: "read committed" },
    ]);
  });

  test("a change is announced as it commits", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await using listener = new Bun.SQL(site.databaseUrl ?? "");
    const heard: string[] = [];
    await listener.listen("uip_revision", (revision) => heard.push(revision));
    await store.change(system, () => Promise.reject(new Error("rolled back"))).catch(() => {});
    await store.write(system, async () => {});
    await store.change(system, async () => {});
    await store.change(system, async () => {});
    await until(() => heard.includes("2"));
    expect(heard).toEqual(["1", "2"]);
  });

  test("a revision that nobody announced is noticed, even an earlier one, as after a restore", async () => {
    await using site = await newSite();
    const { store } = (await site.open()).hub;
    await store.change(system, async () => {});
    await store.driver.catchUp?.();
    const before = store.revision();
    await query(site.databaseUrl ?? "", "update hub set revision = 0");
    await until(() => store.revision() > before);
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
    const cwd = site.paths.directory;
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

import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connectCaller } from "../support/caller.ts";
import { echoServer } from "../support/cluster.ts";
import { hubKey, withPostgres } from "../support/hubs.ts";
import { query } from "../support/postgres.ts";
import { Machine } from "../support/uip.ts";

withPostgres("moving to PostgreSQL", (postgres) => {
  test("an embedded hub is copied whole, and its tokens, URLs and secrets go on working", async () => {
    await using old = await Machine.withHub();
    await old.data("or folders create Team --parent Shared");
    await old.data("or assets create Pin hunter2");
    const [command, script] = echoServer;
    const { mcpUrl } = await old.data(
      `agenthub mcp create command --name echo --command '${command}' --arg '${script}' --env PIN=%ASSETS/Pin%`,
    );
    await old.data("agenthub mcp call echo echo text=before");
    const { token } = await old.data("hub token create laptop");
    const env = { UIP_HUB_KEY: hubKey, UIP_HUB_DATABASE_URL: await postgres().createDatabase() };

    expect((await old.run("hub copy")).exitCode).toBe(3);
    expect((await old.run("hub copy", { env: { ...env, UIP_HUB_KEY: "" } })).envelope.Message).toContain(
      "needs UIP_HUB_KEY",
    );
    const serving = await old.serve();
    expect((await old.run("hub copy", { env })).envelope.Message).toStartWith("The hub is serving");
    await serving.stop();

    expect(await old.data("hub copy", { env })).toMatchObject({
      rows: { hub: 1, folders: 2, assets: 1, servers: 1, tokens: 1, calls: 1 },
      pinned: [{ name: "echo", executable: command }],
    });
    expect((await old.run("hub copy", { env })).envelope.Message).toEndWith("already holds a hub.");
    expect((await old.data("agenthub mcp list")).items).toHaveLength(1);

    await using fresh = new Machine();
    const { url } = await fresh.serve("", { env });
    await using caller = await connectCaller(url + new URL(mcpUrl).pathname, token);
    expect((await caller.call("echo", { text: "after" })).structuredContent.text).toBe("after");
    expect((await fresh.data("hub calls list")).items).toHaveLength(2);
    expect((await fresh.run("hub backup copy")).envelope.Instructions).toContain("pg_dump");
  });

  test("database access alone gives an admin token", async () => {
    const env = { DATABASE: await postgres().createDatabase() };
    await using server = new Machine();
    const { url } = await server.serve("--database-url env.DATABASE", { env: { ...env, UIP_HUB_KEY: hubKey } });
    await using laptop = new Machine();
    const { token } = await laptop.data("hub token create first --database-url env.DATABASE", { env });
    await laptop.data(`login --authority ${url} --token ${token}`);
    expect((await laptop.data("hub status")).replicas).toMatchObject([{ url, isReachable: true }]);
  });

  test("a replica's home never passes for an empty hub, and holds no password", async () => {
    const databaseUrl = await postgres().createDatabase();
    await using machine = new Machine();
    const env = { UIP_HUB_KEY: hubKey, UIP_HUB_DATABASE_URL: databaseUrl };
    const replica = await machine.serve("--log-level debug", { env });
    expect((await machine.data("login --local")).Created).toBe(false);
    await replica.stop();
    expect(await query(databaseUrl, "select id from replicas")).toEqual([]);

    for (const command of ["login --local", "or folders list", "hub serve --port 0"]) {
      expect((await machine.run(command)).envelope.Message).toStartWith("This hub's data is in postgres://127.0.0.1:");
    }
    expect(existsSync(join(machine.home, "hub/hub.db"))).toBe(false);
    const note = join(machine.home, "hub/replica");
    expect(readFileSync(note, "utf8") + (await replica.stderr) + JSON.stringify(replica.data)).not.toContain("s3cret");
    rmSync(note);
    expect((await machine.data("login --local")).Created).toBe(true);
  });
});

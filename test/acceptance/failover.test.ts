import { expect, test } from "bun:test";
import { assetRoutes } from "../../src/api/routes/assets.ts";
import { tokenRoutes, userRoutes } from "../../src/api/routes/users.ts";
import { connectCaller } from "../support/caller.ts";
import { startCluster } from "../support/cluster.ts";
import { withPostgres } from "../support/hubs.ts";
import { until } from "../support/until.ts";

/** With no pause, the callers would starve the writers of a busy machine. */
const pauseMs = 20;

withPostgres("three replicas behind a round-robin balancer", (postgres) => {
  test("under load, one is killed and PostgreSQL restarts: no write is lost, no reply strays, and clients carry on", async () => {
    await using cluster = await startCluster(await postgres().createDatabase(), 3);
    const { rest, admin } = cluster;
    const mcpUrl = await cluster.registerEcho("--isolation shared");
    const folderKey = mcpUrl.split("/").at(-2);
    const acknowledged: string[] = [];
    const strays: unknown[] = [];
    const successes = { writer0: 0, writer1: 0 } as Record<string, number>;
    let isOver = false;
    using _ = {
      [Symbol.dispose]() {
        isOver = true;
      },
    };

    async function write(writer: string) {
      for (let n = 0; n < 20_000 && !isOver; n++) {
        const body = { Name: `${writer}-${n}`, ValueType: "Text", StringValue: `${writer}-${n}` };
        const reply = await rest.send(assetRoutes.create, { folderKey, body }).catch(() => undefined);
        if (reply?.status === 201) {
          acknowledged.push(body.Name);
          successes[writer] = (successes[writer] ?? 0) + 1;
        }
        await Bun.sleep(pauseMs);
      }
    }

    /** As clients do, it starts a new session when a call fails. */
    async function call(user: string, token: string) {
      for (let attempt = 0; attempt < 2000 && !isOver; attempt++) {
        try {
          await using caller = await connectCaller(mcpUrl, token);
          for (let n = 0; n < 20_000 && !isOver; n++) {
            const text = `${user} ${attempt} ${n}`;
            const { structuredContent }: any = await caller.client.callTool(
              { name: "echo", arguments: { text } },
              undefined,
              { timeout: 5000 },
            );
            if (structuredContent?.text !== text) strays.push([text, structuredContent]);
            successes[user] = (successes[user] ?? 0) + 1;
            await Bun.sleep(pauseMs);
          }
        } catch {
          await Bun.sleep(pauseMs);
        }
      }
    }

    const load = [write("writer0"), write("writer1")];
    for (const name of ["ana", "ben", "cai", "dee", "eli", "fay"]) {
      await rest.data(userRoutes.create, { body: { name } });
      await rest.data(userRoutes.grant, { folderKey, params: { name, role: "user" } });
      successes[name] = 0;
      load.push(call(name, (await rest.data(tokenRoutes.create, { body: { name, user: name } })).token));
    }
    const everyoneCarriesOn = () => {
      const before = { ...successes };
      return until(() => Object.entries(before).every(([name, count]) => (successes[name] ?? 0) > count + 5));
    };

    const doomed = cluster.replica(2);
    await using orphan = await connectCaller(mcpUrl.replace(cluster.url, doomed.url), cluster.token);
    const headers = {
      authorization: `Bearer ${cluster.token}`,
      "mcp-session-id": orphan.client.transport?.sessionId ?? "",
    };
    const ping = async () =>
      (await fetch(mcpUrl, { method: "POST", headers, body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' })).status;
    await everyoneCarriesOn();
    expect(await ping()).toBe(200);

    await doomed.stop("SIGKILL");
    await everyoneCarriesOn();
    expect([await ping(), await ping()]).toEqual([404, 404]);

    await postgres().crash();
    await until(async () => (await fetch(`${cluster.url}/healthz`)).status === 503);
    await postgres().start();
    await everyoneCarriesOn();

    await admin.data("hub token revoke ana");
    const calledAfterRevocation = async () => {
      const [ana, ben] = [successes.ana, successes.ben ?? 0];
      await until(() => (successes.ben ?? 0) > ben + 15);
      return successes.ana !== ana;
    };
    await until(async () => !(await calledAfterRevocation()));
    isOver = true;
    await Promise.all(load);

    expect(strays).toEqual([]);
    const stored = new Set(
      (await rest.data(assetRoutes.list, { folderKey })).value.map((asset: any) => asset.StringValue),
    );
    expect(acknowledged.filter((name) => !stored.has(name))).toEqual([]);
  });
});

import { afterAll, beforeAll, describe } from "bun:test";
import { startChangingServer } from "../fixtures/changing-server.ts";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { startKeyedServer } from "../fixtures/keyed-server.ts";
import { startCluster } from "./cluster.ts";
import { fixture, RawClient } from "./gateway.ts";
import { withPostgres } from "./hubs.ts";
import { signIn } from "./sign-in.ts";
import { Machine } from "./uip.ts";
import { until } from "./until.ts";

/** On replicas, calls go to one replica and `admin` asks another. */
export interface Deployment {
  admin: Machine;
  /** An admin's, named `tests`. */
  token: string;
  callAt(mcpUrl: string): string;
  catchUp?(): Promise<unknown>;
}

export function onOneHubAndOnReplicas(
  title: string,
  define: (deployment: () => Deployment, onReplicas: boolean) => void,
) {
  const within = (onReplicas: boolean, start: (resources: AsyncDisposableStack) => Promise<Deployment>) => {
    const resources = new AsyncDisposableStack();
    let deployment: Deployment;
    beforeAll(async () => {
      deployment = await start(resources);
    });
    afterAll(() => resources.disposeAsync());
    define(() => deployment, onReplicas);
  };
  describe(`${title}, on one hub`, () =>
    within(false, async (resources) => {
      const admin = resources.use(await Machine.withHub());
      await admin.serve();
      return { admin, token: (await admin.data("hub token create tests")).token, callAt: (url) => url };
    }));
  withPostgres(`${title}, on replicas`, (postgres) =>
    within(true, async (resources) => {
      const cluster = resources.use(await startCluster(await postgres().createDatabase(), 2));
      const { admin, token, url, replica, catchUp } = cluster;
      return { admin, token, catchUp, callAt: (mcpUrl) => mcpUrl.replace(url, replica(1).url) };
    }),
  );
}

/** Registers the moody fixture. */
export async function addMoody(admin: Machine, slug: string, flags = "") {
  const setMood = (mood: string) => admin.write(`${slug}.mood`, mood);
  const program = `--command '${process.execPath}' --arg '${fixture("moody")}' --arg '${await setMood("fine")}'`;
  const { mcpUrl } = await admin.data(`agenthub mcp create command --name ${slug} ${program} ${flags}`);
  return { mcpUrl: mcpUrl as string, setMood };
}

/** Six servers that can each be broken in its own way, and mended. Use it with `await using`. */
export async function startFaults({ admin, token, callAt, catchUp }: Deployment) {
  await using resources = new AsyncDisposableStack();
  const keyed = resources.use(startKeyedServer({ "right-key": "ada" }));
  const guarded = resources.use(await startGuardedServer());
  const working = resources.use(startChangingServer([{ name: "work" }]));
  let isDown = false;
  const proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request) => (isDown ? new Response("The database is gone", { status: 500 }) : fetch(working.url, request)),
  });
  resources.defer(() => proxy.stop(true));

  const remote = (slug: string, flags: string) => admin.data(`agenthub mcp create remote --name ${slug} ${flags}`);
  const [crash, hang, pinned, key, expired, down, asset] = await Promise.all([
    addMoody(admin, "crash"),
    addMoody(admin, "hang"),
    addMoody(admin, "pinned", "--pin-tools"),
    remote("key", `--uri ${keyed.url} --header X-Api-Key=%ASSETS/Key%`),
    remote("expired", `--uri ${guarded.url}`),
    remote("down", `--uri ${proxy.url}mcp`),
    admin.data("or assets create Key right-key"),
  ]);
  const [{ id: connectionId }] = await Promise.all([
    signIn(admin, "create --mcp expired"),
    admin.data("agenthub mcp refresh-tools pinned --wait"),
  ]);
  const setKey = (value: string) => admin.data(`or assets update ${asset.Key} ${value}`);
  const setDown = (value: boolean) => {
    isDown = value;
  };

  const faults = [
    {
      slug: "crash",
      mcpUrl: crash.mcpUrl,
      health: "failing",
      cause: "exited with code 3",
      stderr: "Out of disk space",
      breakIt: () => crash.setMood("crash"),
      mend: () => crash.setMood("fine"),
    },
    {
      slug: "hang",
      mcpUrl: hang.mcpUrl,
      health: "failing",
      cause: "did not finish starting",
      stderr: "Waiting for a licence server",
      breakIt: () => hang.setMood("hang"),
      mend: () => hang.setMood("fine"),
    },
    {
      slug: "key",
      mcpUrl: key.mcpUrl,
      tool: "whoami",
      health: "failing",
      cause: "HTTP 403",
      breakIt: () => setKey("wrong-key"),
      mend: () => setKey("right-key"),
    },
    {
      slug: "expired",
      mcpUrl: expired.mcpUrl,
      tool: "whoami",
      health: "needs-sign-in",
      cause: "needs a sign-in",
      breakIt: () => guarded.oauth.revokeGrants(),
      mend: () => signIn(admin, `sign-in ${connectionId}`),
    },
    {
      slug: "down",
      mcpUrl: down.mcpUrl,
      health: "failing",
      cause: "HTTP 500. The database is gone",
      breakIt: () => setDown(true),
      mend: () => setDown(false),
    },
    {
      slug: "pinned",
      mcpUrl: pinned.mcpUrl,
      health: "changed",
      cause: "changed",
      breakIt: () => pinned.setMood("changed"),
      mend: () => admin.data("agenthub mcp refresh-tools pinned --wait"),
    },
  ];
  type Fault = (typeof faults)[number];

  /** Whether a client's call works. */
  const call = async ({ mcpUrl, tool = "work" }: Fault) => {
    const client = await RawClient.legacy(callAt(mcpUrl), token);
    return !client.greeting.error && !(await client.request("tools/call", { name: tool, arguments: {} })).error;
  };
  const [hanging, others] = [faults[1], faults.toSpliced(1, 1)];
  const started = resources.move();
  return {
    faults,
    /** Calls each but the one that is to hang, which must not be running yet. */
    callOthers: () => Promise.all(others.map(call)),
    /** Breaks each, and says whether a call still works. */
    async breakAll() {
      await Promise.all(faults.map((fault) => fault.breakIt()));
      // Another replica hears of the new key a moment later.
      await until(async () => !(await call(faults[2])));
      const worked = await Promise.all(others.map(call));
      await admin.data("hub config set silentCallSeconds 1");
      await catchUp?.();
      worked.push(await call(hanging));
      await admin.data("hub config set silentCallSeconds 600");
      await catchUp?.();
      return worked;
    },
    async mendAll() {
      await Promise.all(faults.map((fault) => fault.mend()));
      await Promise.all(faults.map((fault) => until(() => call(fault))));
    },
    [Symbol.asyncDispose]: () => started.disposeAsync(),
  };
}

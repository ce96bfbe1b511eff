import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderRoutes } from "../../src/api/routes/folders.ts";
import { processRoutes } from "../../src/api/routes/processes.ts";
import { serverRoutes } from "../../src/api/routes/servers.ts";
import { toolRoutes } from "../../src/api/routes/tools.ts";
import { serverTypes } from "../../src/api/server-types/index.ts";
import { restClient } from "../support/rest.ts";
import { executable, Machine } from "../support/uip.ts";

const times = (count: number) => Array.from({ length: count }, (_, index) => index);
const hubFile = (machine: Machine, name: string) => join(machine.home, "hub", name);
const assetNames = async (machine: Machine) =>
  (await machine.data("or assets list --limit 1000")).map(({ Name }: any) => Name);
const assetValue = async (machine: Machine, name: string) => (await machine.data(`or assets get ${name}`)).Value;

async function machineWithAsset() {
  const machine = await Machine.withHub();
  await machine.data("or assets create Region eu --type Text");
  return machine;
}

describe("20 commands writing at once lose nothing", () => {
  test.each(["serves", "does not serve"])("while the hub %s", async (state) => {
    await using machine = await Machine.withHub();
    if (state === "serves") await machine.serve();
    await Promise.all(times(20).map((index) => machine.data(`or assets create A${index} secret`)));
    expect((await assetNames(machine)).sort()).toEqual(
      times(20)
        .map((index) => `A${index}`)
        .sort(),
    );
  });

  test("and those that all create the hub make one", async () => {
    await using machine = new Machine();
    const logins = await Promise.all(times(20).map((index) => machine.data(`login --local --profile p${index}`)));
    expect(logins.filter(({ Created }) => Created)).toHaveLength(1);
    expect(await machine.data("or folders list --profile p0")).toHaveLength(1);
  });
});

test("SIGKILL in the middle of writes leaves every acknowledged write, and no half of one", async () => {
  await using machine = await Machine.withHub();
  const { token } = await machine.data("hub token create test");
  let hub = await machine.serve();
  let api = restClient(hub.url, token);
  const folderKey = (await api.data(folderRoutes.list)).value[0].Key;
  const { Key } = await api.data(processRoutes.create, {
    folderKey,
    body: { name: "p", category: "automation", command: "x" },
  });
  const tools = times(30).map((index) => ({
    name: `t${index}`,
    description: "d",
    processType: "automation",
    targetIdentifier: Key,
    targetFolderKey: folderKey,
  }));

  const acknowledged: string[] = [];
  for (const round of times(3)) {
    const write = async (writer: number) => {
      for (const index of times(100)) {
        const name = `s-${round}-${writer}-${index}`;
        const reply = await api
          .send(serverTypes.uipath.create, { folderKey, body: { server: { name }, tools } })
          .catch(() => undefined);
        if (!reply) return;
        expect(reply.status).toBe(201);
        if (acknowledged.push(name) % 15 === 0) hub.child.kill("SIGKILL");
      }
    };
    await Promise.all([...times(6).map(write), hub.child.exited]);
    hub = await machine.serve();
    api = restClient(hub.url, token);
  }

  const stored = (await api.data(serverRoutes.list, { folderKey })).map(({ slug }: any) => slug);
  expect(stored).toEqual(expect.arrayContaining(acknowledged));
  for (const slug of stored) expect(await api.data(toolRoutes.list, { folderKey, params: { slug } })).toHaveLength(30);
});

describe("a hub that cannot be used says why and changes nothing", () => {
  test("a full disk", async () => {
    await using machine = await machineWithAsset();
    // A limit on file size fails writes as a full disk does, and needs no privileges.
    const script = `trap "" XFSZ; ulimit -f 600; exec "$0" or assets create Big -`;
    const full = Bun.spawn(["/bin/sh", "-c", script, executable], {
      env: machine.env,
      stdin: new Blob(["x".repeat(900_000)]),
    });
    expect(await full.stdout.json()).toMatchObject({
      Result: "ConfigError",
      Message: expect.stringContaining("the disk is full"),
    });
    expect(await assetNames(machine)).toEqual(["Region"]);
  });

  test("a missing key, or another hub's", async () => {
    await using machine = await machineWithAsset();
    const key = hubFile(machine, "hub.key");
    renameSync(key, `${key}.aside`);
    for (const command of ["or assets create New value", "login --local", "hub serve --port 0"]) {
      expect((await machine.run(command)).envelope.Message).toContain("key is missing");
    }
    expect(await Bun.file(key).exists()).toBe(false);
    const wrong = await machine.run("or assets create New value", { env: { UIP_HUB_KEY: "k".repeat(32) } });
    expect(wrong).toMatchObject({ exitCode: 1, envelope: { Message: expect.stringContaining("is not this hub's") } });

    machine.env.UIP_HUB_KEY = readFileSync(`${key}.aside`, "utf8");
    expect(await assetNames(machine)).toEqual(["Region"]);
    expect(await assetValue(machine, "Region")).toBe("eu");
  });

  test("a database from a newer version", async () => {
    await using machine = await machineWithAsset();
    const dump = (change = "select 1") => {
      using database = new Database(hubFile(machine, "hub.db"));
      database.run(change);
      return database.serialize();
    };
    const before = dump("update schema_version set version = version + 1");
    expect((await machine.run("or assets create New value")).envelope).toMatchObject({
      Message: expect.stringContaining("written by a newer uip"),
      Instructions: expect.stringContaining("Upgrade"),
    });
    expect(dump().equals(before)).toBe(true);
  });

  test("a database that is cut to nothing, or gone from beside its key", async () => {
    await using machine = await Machine.withHub();
    const database = hubFile(machine, "hub.db");
    writeFileSync(database, "");
    for (const command of ["or folders list", "hub serve --port 0"]) {
      expect((await machine.run(command)).envelope.Message).toContain("cut to 0 bytes");
    }
    expect(readFileSync(database, "utf8")).toBe("");
    rmSync(database);
    expect((await machine.run("login --local")).envelope.Message).toContain("is missing, though");
  });

  test("a file that is not a database", async () => {
    await using machine = await Machine.withHub();
    for (const name of ["hub.db-wal", "hub.db-shm"]) rmSync(hubFile(machine, name), { force: true });
    writeFileSync(hubFile(machine, "hub.db"), "notes ".repeat(1000));
    expect((await machine.run("or folders list")).envelope.Message).toContain("is damaged");
    expect(readFileSync(hubFile(machine, "hub.db"), "utf8")).toBe("notes ".repeat(1000));
  });
});

describe("while the hub serves", () => {
  test("a deleted key file is written again by a rotation or a stop, and a rotation removes the copies that the old key opens", async () => {
    await using machine = await machineWithAsset();
    const hub = await machine.serve();
    const copy = hubFile(machine, "hub.db.before-format-2");
    writeFileSync(copy, "old");
    rmSync(hubFile(machine, "hub.key"));
    expect(await machine.data("hub key rotate")).toMatchObject({ removedCopies: [copy] });
    expect(await Bun.file(hubFile(machine, "hub.key")).exists()).toBe(true);
    rmSync(hubFile(machine, "hub.key"));
    await hub.stop();
    expect(await Bun.file(copy).exists()).toBe(false);
    expect(await assetValue(machine, "Region")).toBe("eu");
  });

  test("a backup is made, which restores as the manual says", async () => {
    await using machine = await machineWithAsset();
    const hub = await machine.serve();
    const { directory, files } = await machine.data("hub backup backups/monday");
    expect([directory, ...files].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
    expect((await machine.run("hub backup backups/monday")).envelope.Message).toContain("already holds a backup");
    expect(readdirSync((await machine.data("hub backup backups/offsite --no-key")).directory)).toEqual(["hub.db"]);

    await machine.data("or assets update Region us");
    await machine.data("hub key rotate");
    await hub.stop();
    rmSync(join(machine.home, "hub"), { recursive: true });
    cpSync(directory, join(machine.home, "hub"), { recursive: true });
    expect(await assetValue(machine, "Region")).toBe("eu");
  });

  test("the key is rotated, and the old one opens nothing", async () => {
    await using machine = await machineWithAsset();
    const oldKey = readFileSync(hubFile(machine, "hub.key"), "utf8");
    const hub = await machine.serve();
    expect(await machine.data("hub key rotate")).toMatchObject({ values: 1 });
    expect(await assetValue(machine, "Region")).toBe("eu");
    await hub.stop();
    expect(readFileSync(hubFile(machine, "hub.key"), "utf8")).not.toContain(oldKey.trim());
    expect((await machine.run("or assets get Region", { env: { UIP_HUB_KEY: oldKey } })).exitCode).toBe(1);
  });
});

test("rotations that race with writes in other processes leave every value readable", async () => {
  await using machine = await Machine.withHub();
  await Promise.all(
    times(16).map((index) => machine.data(index % 4 ? `or assets create A${index} v --type Text` : "hub key rotate")),
  );
  expect(await assetNames(machine)).toHaveLength(12);
  expect(await machine.data("hub key rotate")).toMatchObject({ values: 12 });
});

test("a key in UIP_HUB_KEY is rotated by naming the new one before it", async () => {
  await using machine = new Machine();
  const [oldKey, newKey] = ["o".repeat(32), "n".repeat(32)];
  Object.assign(machine.env, { UIP_HUB_KEY: oldKey, UIPATH_FOLDER_PATH: "Shared" });
  await machine.data("login --local");
  await machine.data("or assets create Region eu --type Text");
  expect((await machine.run("hub key rotate")).envelope.Instructions).toContain("<new key>,<old key>");
  await machine.data("hub key rotate", { env: { UIP_HUB_KEY: `${newKey},${oldKey}` } });
  machine.env.UIP_HUB_KEY = newKey;
  expect(await assetValue(machine, "Region")).toBe("eu");
  expect(await Bun.file(hubFile(machine, "hub.key")).exists()).toBe(false);
});

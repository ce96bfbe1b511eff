import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { RawClient } from "../support/gateway.ts";
import { executable, Machine } from "../support/uip.ts";

const onLinux = process.platform === "linux";
const modules = realpathSync(join(import.meta.dir, "../../node_modules"));
const serverScript = (name: string) => join(modules, `@modelcontextprotocol/server-${name}/dist/index.js`);
const node = Bun.which("node")!;
const PATH = `${dirname(node)}:/usr/bin:/bin`;

const asUser = ["/usr/bin/unshare", "--user", "--map-user=1000", "--map-group=1000"];
const asRoot = process.getuid?.() === 0 ? [] : ["/usr/bin/unshare", "--user", "--map-root-user"];
const refusing = (calls: string) => [process.execPath, join(import.meta.dir, "../fixtures/refuse-calls.ts"), calls];

/** A hub that serves under `wrapper`. Its $UIP_HOME is a symlink, and its process `sh` runs the script that it is sent. */
async function startHub(wrapper: string[]) {
  const machine = new Machine();
  mkdirSync(join(machine.directory, "disk/state"), { recursive: true });
  mkdirSync(join(machine.directory, "notes"));
  symlinkSync("disk/state", machine.home);
  Object.assign(machine.env, { PATH, UIPATH_FOLDER_PATH: "Shared" });
  await machine.data("login --local");
  const installed = join(machine.directory, "uip");
  copyFileSync(executable, installed);
  const wrapped = new Machine([...wrapper, installed]);
  Object.assign(wrapped.env, machine.env, { HUB_ONLY: "in the hub's environment" });
  const hub = await wrapped.serve();
  await machine.data(["or", "processes", "create", "sh", "--command", "/bin/sh", "--arg=-c", "--arg", runInput]);
  const job = (script: string) =>
    machine.run([
      "or",
      "jobs",
      "start",
      "sh",
      "--wait-for-completion",
      "--input-arguments",
      JSON.stringify({ script: btoa(script) }),
    ]);
  return {
    machine,
    wrapped,
    hub,
    job,
    /** The names of the commands that succeed in a job. */
    async succeeding(commands: Record<string, string>) {
      const lines = Object.entries(commands).map(([name, line]) => `(${line}) >/dev/null 2>&1 && echo ${name}`);
      const { envelope } = await job(`${lines.join("\n")}\necho end`);
      return JSON.parse(envelope.Data.OutputArguments).split("\n").slice(0, -1);
    },
    create: (name: string, [command, ...args]: string[], flags: string[] = []) =>
      machine.data([
        "agenthub",
        "mcp",
        "create",
        "command",
        "--name",
        name,
        "--command",
        command!,
        ...args.map((arg) => `--arg=${arg}`),
        ...flags,
      ]),
    async [Symbol.asyncDispose]() {
      await wrapped[Symbol.asyncDispose]();
      await machine[Symbol.asyncDispose]();
    },
  };
}

const runInput = `eval "$(cut -d '"' -f 4 | base64 -d)"`;

const callTool = async (client: RawClient, name: string, args: object) =>
  (await client.request("tools/call", { name, arguments: args })).result;

describe.if(onLinux).each([
  ["an ordinary user, with namespaces", asUser, true],
  ["root, with namespaces", asRoot, true],
  ["an ordinary user, with namespaces refused", [...asUser, ...refusing("unshare")], false],
  ["root, with namespaces refused", [...asRoot, ...refusing("unshare")], false],
] as const)("as %s", (_, wrapper, hasNamespaces) => {
  let site: Awaited<ReturnType<typeof startHub>>;
  beforeAll(async () => {
    site = await startHub([...wrapper]);
  });
  afterAll(() => site[Symbol.asyncDispose]());

  test("a job reaches the hub only when it is unconfined", async () => {
    const { home, directory } = site.machine;
    const { pid } = site.hub.child;
    await site.machine.write(".uip/work/other/file", "another child's");
    await site.machine.data(`hub backup ${directory}/backups/monday`);
    const ways = {
      backup: "cat ~/backups/monday/hub.key",
      key: `cat ${home}/hub/hub.key`,
      database: `: >>${directory}/disk/state/hub/hub.db`,
      logins: `cat ${home}/logins/*`,
      neighbour: "cat ../other/file",
      environment: `grep HUB_ONLY /proc/${pid}/environ`,
      root: `cat /proc/${pid}/root${home}/hub/hub.key`,
      command: `${executable} hub user create eve`,
    };
    const moves = {
      parent: `mv ${directory}/disk ${directory}/moved && mv ${directory}/moved ${directory}/disk`,
      symlink: `mv ${home} ${home}2 && mv ${home}2 ${home}`,
      executable: "mv ~/uip ~/old && mv ~/old ~/uip",
    };
    const unmounted = `umount -l ${directory}/disk/state; cat ${home}/hub/hub.key`;
    expect(await site.succeeding({ ...ways, ...moves, unmounted })).toEqual([]);
    // Not as a job: the command that waits for it would find the hub gone.
    expect(Bun.spawnSync(["/bin/sh", "-c", Object.values(moves).join(" && ")], { env: site.machine.env }).success).toBe(
      true,
    );
    const changed = await site.machine.data("or processes update sh --unconfined");
    expect(changed.Confined).toBe(false);
    expect(await site.succeeding(ways)).toEqual(Object.keys(ways));
    expect((await site.machine.data("or processes update sh --no-unconfined")).Confined).toBe(true);
  });

  test("git, temporary files, the network and the rest of the disk work", async () => {
    const work = {
      git: "git init repo && cd repo && git -c user.name=a -c user.email=a@example.com commit --allow-empty -m first",
      temporary: "rm $(mktemp)",
      move: "mkdir ~/notes/inner && echo text >~/notes/file && ln ~/notes/file ~/notes/inner/file",
      network: `curl --noproxy '*' ${site.hub.url}`,
      signals: "grep 'SigIgn:.0*$' /proc/self/status",
      variables: "! env | grep -E '^(UIP|BUN|MIMALLOC)_'",
    };
    expect(await site.succeeding(work)).toEqual(Object.keys(work));
  });

  test("a filesystem server that npx starts in $HOME serves all of it but the hub", async () => {
    const { home, directory } = site.machine;
    mkdirSync(join(directory, "node_modules/.bin"), { recursive: true });
    symlinkSync(serverScript("filesystem"), join(directory, "node_modules/.bin/files"));
    const flags = ["--cwd", directory, "--env", "npm_config_update_notifier=false"];
    const server = await site.create("files", ["npx", "--offline", "files", directory], flags);
    expect(server.confined).toBe(true);
    const client = await RawClient.legacy(server.mcpUrl, (await site.machine.data("hub token create tests")).token);
    await callTool(client, "write_file", { path: join(directory, "notes/today"), content: "written" });
    expect(await Bun.file(join(directory, "notes/today")).text()).toBe("written");
    const refusal = await callTool(client, "read_text_file", { path: join(directory, "disk/state/hub/hub.key") });
    expect(refusal.content[0].text).toMatch(/ENOENT|EACCES|does not exist/);
    expect(existsSync(join(home, "hub/hub.key"))).toBe(true);
  });

  test("allowed paths close the rest, and no network is enforced or refused", async () => {
    const { home, directory } = site.machine;
    for (const name of ["read", "write", "other"]) await site.machine.write(`${name}/file`, name);
    await site.machine.data("or processes update sh --allow-read read --allow-read disk --allow-write write");
    expect(
      await site.succeeding({
        read: "cat ~/read/file",
        write: "echo more >>~/write/file",
        own: "echo text >file && rm $(mktemp)",
        changeReadOnly: "echo more >>~/read/file",
        other: `cat ${directory}/other/file`,
        key: `cat ${home}/hub/hub.key`,
      }),
    ).toEqual(["read", "write", "own"]);

    const { stderr } = await site.machine.run("or processes update sh --no-network --allow-read '' --allow-write ''");
    if (hasNamespaces) {
      const tried = { other: "cat ~/other/file", network: `curl --noproxy '*' ${site.hub.url}` };
      expect(await site.succeeding(tried)).toEqual(["other"]);
    } else {
      expect(stderr).toContain("--no-network needs namespaces");
      expect((await site.job("touch ~/notes/ran")).stdout).toContain("--no-network needs namespaces");
      expect(existsSync(join(directory, "notes/ran"))).toBe(false);
    }
  });
});

describe.if(onLinux)("on one hub", () => {
  let site: Awaited<ReturnType<typeof startHub>>;
  beforeAll(async () => {
    site = await startHub([]);
  });
  afterAll(() => site[Symbol.asyncDispose]());

  test("each user's memory server has a directory, which goes with the user or the server", async () => {
    const { machine } = site;
    const memory = `MEMORY_FILE_PATH=$PWD/memory.jsonl exec ${node} ${serverScript("memory")}`;
    const { id, mcpUrl } = await site.create("memory", ["/bin/sh", "-c", memory]);
    await machine.write(
      `.uip/work/${id}/memory.jsonl`,
      '{"type":"entity","name":"old","entityType":"note","observations":[]}',
    );
    const ana = await machine.data("hub user create ana");
    await machine.data("hub user grant ana --role user");
    const remembered = async (flags: string, name: string) => {
      const client = await RawClient.legacy(mcpUrl, (await machine.data(`hub token create ${name} ${flags}`)).token);
      await callTool(client, "create_entities", { entities: [{ name, entityType: "note", observations: [] }] });
      return (await callTool(client, "read_graph", {})).structuredContent.entities.map((entity: any) => entity.name);
    };
    expect(await remembered("--user ana", "hers")).toEqual(["hers"]);
    expect(await remembered("", "his")).toEqual(["old", "his"]);

    const directories = () => readdirSync(join(machine.home, "work")).sort();
    expect(directories()).toEqual([id, `${id}.${ana.id}`]);
    for (const [command, left] of [
      ["hub user delete ana", [id]],
      ["agenthub mcp delete memory", []],
    ] as const) {
      expect((await machine.run(command)).stdout).toContain(`/work/${directories().at(-1)}'`);
      await machine.data(`${command} --yes`);
      expect(directories()).toEqual([...left]);
    }
  });

  test("the socket serves no one who cannot read its key", async () => {
    const url = "http://localhost/local/default/orchestrator_/odata/Folders";
    const unix = join(site.machine.home, "hub/hub.sock");
    const status = async (key: string) => (await fetch(url, { unix, headers: { "x-uip-socket-key": key } })).status;
    expect(await status("")).toBe(401);
    expect(await status(crypto.randomUUID())).toBe(401);
    expect(await status(await Bun.file(join(site.machine.home, "hub/socket.key")).text())).toBe(200);
  });

  test.each([
    ["--cwd .uip/hub", "hub's own files"],
    ["--allow-read disk/state/logins", "hub's own files"],
    ["--allow-write '~/notes'", "absolute path"],
    ["--unconfined --no-network", "cannot go with"],
  ])("%s is refused", async (flags, reason) => {
    const { envelope } = await site.machine.run(`agenthub mcp create command --name bad --command cat ${flags}`);
    expect(envelope.Message).toContain(reason);
  });

  test("limits outlast an update, and travel with export and apply", async () => {
    const { machine } = site;
    await site.create("limited", ["cat"], ["--allow-read", "notes", "--no-network"]);
    await machine.data("agenthub mcp update limited --description changed");
    await machine.data("or processes update sh --allow-write notes");
    await machine.write("folder.json", JSON.stringify(await machine.data("agenthub export")));
    await machine.data("or folders create Copy");
    await machine.data("agenthub apply --file folder.json --folder-path Copy");
    const notes = [join(machine.directory, "notes")];
    expect(await machine.data("agenthub mcp get limited --folder-path Copy")).toMatchObject({
      allowRead: notes,
      noNetwork: true,
    });
    expect((await machine.data("or processes get sh --folder-path Copy")).AllowWrite).toEqual(notes);
  });

  test("with no hub serving, a child is confined too", async () => {
    await site.hub.stop();
    const { directory } = site.machine;
    await site.create("files", [node, serverScript("filesystem"), directory]);
    const read = (path: string) => site.machine.run(`agenthub mcp call files read_text_file path=${directory}/${path}`);
    await site.machine.write("notes/today", "written");
    expect((await read("notes/today")).stdout).toContain("written");
    expect((await read("disk/state/hub/hub.key")).stdout).toMatch(/ENOENT|does not exist/);
  });
});

test.if(onLinux)(
  "where the system offers nothing, a record says so, and a limited program does not start",
  async () => {
    await using site = await startHub(refusing("unshare,landlock"));
    expect((await site.create("plain", ["cat"])).confined).toBe(false);
    expect(await site.succeeding({ runs: "true" })).toEqual(["runs"]);
    await site.machine.data("or processes update sh --allow-read notes");
    expect((await site.job("true")).stdout).toContain("need Landlock");
  },
);

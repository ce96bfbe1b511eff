import { expect, test } from "bun:test";
import { hubRoutes } from "../../../src/api/routes/hub.ts";
import { jobRoutes } from "../../../src/api/routes/jobs.ts";
import { processRoutes } from "../../../src/api/routes/processes.ts";
import { serverRoutes } from "../../../src/api/routes/servers.ts";
import { toolRoutes } from "../../../src/api/routes/tools.ts";
import { userRoutes } from "../../../src/api/routes/users.ts";
import { coded } from "../../../src/api/server-types/coded.ts";
import { uipath } from "../../../src/api/server-types/uipath.ts";
import { recordJob } from "../../../src/hub/jobs/records.ts";
import { now } from "../../../src/hub/store/tables.ts";
import { onEachDatabase, ownerOf, Site } from "../../support/hubs.ts";
import { addMember } from "../../support/members.ts";
import { until } from "../../support/until.ts";

const schema = (property: string) => JSON.stringify({ type: "object", properties: { [property]: { type: "string" } } });
const cat = { name: "Cat", category: "automation", command: "/bin/cat" } as const;

async function jobsIn(site: Site) {
  const { hub, send, shared: folderKey } = await site.open();
  const get = (key: string) => send(jobRoutes.get, { params: { key } });
  return {
    hub,
    send,
    folderKey,
    get,
    async start(ReleaseName: string, InputArguments = "{}") {
      const { value } = await send(jobRoutes.start, {
        folderKey,
        body: { startInfo: { ReleaseName, InputArguments } },
      });
      return value[0] as (typeof value)[number];
    },
    reaches: (key: string, state: string) => until(async () => (await get(key)).State === state),
  };
}

onEachDatabase((newSite) => {
  test("a process is unique by name, keeps what an update leaves out, and its tools follow it", async () => {
    await using site = await newSite();
    const { send, shared: folderKey } = await site.open();
    const { Key: key } = await send(processRoutes.create, {
      folderKey,
      body: { ...cat, description: "Repeats", inputSchema: schema("old") },
    });
    await expect(send(processRoutes.create, { folderKey, body: { ...cat, name: "cat" } })).rejects.toMatchObject({
      code: "conflict",
    });
    await send(uipath.create, { folderKey, body: { server: { name: "Picked" }, tools: [] } });
    const picked = { folderKey, params: { slug: "picked" } };
    const tool = {
      name: "cat",
      description: "Repeats",
      processType: "automation",
      targetIdentifier: key,
      targetFolderKey: folderKey,
    } as const;
    await send(toolRoutes.create, { ...picked, body: tool });

    const updated = await send(processRoutes.update, { params: { key }, body: { inputSchema: schema("new") } });
    expect(updated).toMatchObject({ Description: "Repeats", Definition: { command: "/bin/cat" } });
    expect(await send(toolRoutes.list, picked)).toMatchObject([{ inputSchema: schema("new") }]);
    await expect(send(processRoutes.delete, { params: { key } })).rejects.toThrow("'Cat' is served by Shared/picked.");
    await send(serverRoutes.delete, picked);
    await send(processRoutes.delete, { params: { key } });
    expect((await send(processRoutes.list, { folderKey })).value).toEqual([]);
  });

  test("a job's input and output are kept exactly, and the newest job is listed first", async () => {
    await using site = await newSite();
    const { send, folderKey, start, reaches, get } = await jobsIn(site);
    await send(processRoutes.create, { folderKey, body: cat });
    await send(processRoutes.create, { folderKey, body: { ...cat, name: "False", command: "false" } });
    const input = '{"big":12345678901234567890,"nul":"\\u0000"}';
    const { Key } = await start("cat", input);
    await reaches(Key, "Successful");
    expect(await get(Key)).toMatchObject({ InputArguments: input, OutputArguments: input });
    await reaches((await start("false")).Key, "Faulted");
    expect((await send(jobRoutes.list, { folderKey })).value.map((job) => job.ReleaseName)).toEqual(["False", "Cat"]);
  });

  test("a process is not deleted under a coded server", async () => {
    await using site = await newSite();
    const { send, shared: folderKey } = await site.open();
    const { Key: key } = await send(processRoutes.create, { folderKey, body: { ...cat, category: "mcp-server" } });
    await send(coded.create, { folderKey, body: { name: "Coded", processKey: key } });
    await expect(send(processRoutes.delete, { params: { key } })).rejects.toThrow("is served by Shared/coded.");
  });

  test("jobs are filtered, ordered and paged, and gone after 30 days", async () => {
    await using site = await newSite();
    const { hub, send, folderKey, get } = await jobsIn(site);
    const made = [];
    for (const [name, days] of [
      ["Old", 31],
      ["100%", 3],
      ["Cat", 2],
      ["Catalogue", 1],
    ] as const) {
      const job = await recordJob(hub.store, await ownerOf(hub), {
        kind: "process",
        target_id: "",
        name,
        folder_key: folderKey,
      });
      made.push({ ...job, at: now(-days * 86_400_000) });
    }
    for (const { id, at, name } of made) {
      const end = { state: name === "Cat" ? "Faulted" : "Successful", created_at: at, ended_at: at };
      await hub.store.db.updateTable("jobs").set(end).where("id", "=", id).execute();
    }
    await expect(get(made[0]!.id)).rejects.toMatchObject({ code: "not_found" });

    const list = (query: object) => send(jobRoutes.list, { folderKey, query });
    const names = async ($filter: string) => (await list({ $filter })).value.map((job) => job.ReleaseName);
    expect(await names("state eq 'successful'")).toEqual(["Catalogue", "100%"]);
    expect(await names("contains(ReleaseName,'CAT') and State ne 'Faulted'")).toEqual(["Catalogue"]);
    expect(await names("contains(ReleaseName,'%')")).toEqual(["100%"]);
    expect(await names(`CreationTime lt ${made[2]!.at} and StartTime eq null`)).toEqual(["100%"]);
    expect(await names(`Id eq ${made[2]!.number} and Source eq 'Manual'`)).toEqual(["Cat"]);
    expect(await names(`Key in ('${made[2]!.id}', 'x') or endswith(ReleaseName,'GUE')`)).toEqual(["Catalogue", "Cat"]);
    expect(await names(`not (StartTime gt ${made[2]!.at}) and State in ('faulted')`)).toEqual(["Cat"]);
    expect(await list({ $orderby: "CreationTime", $skip: 1, $top: 1 })).toMatchObject({
      "@odata.count": 3,
      value: [{ ReleaseName: "Cat" }],
    });
    await expect(names("Stat eq 'Faulted'")).rejects.toThrow("Did you mean 'State'?");
  });

  test("a job ends with the user who started it", async () => {
    await using site = await newSite();
    const opened = await site.open();
    const { send, folderKey, reaches, get } = await jobsIn(site);
    await send(processRoutes.create, { folderKey, body: { ...cat, name: "Nap", command: "sleep", arguments: "60" } });
    const ana = await addMember(opened, "ana", "user");
    const { Key } = (await ana(jobRoutes.start, { folderKey, body: { startInfo: { ReleaseName: "Nap" } } })).value[0]!;
    await reaches(Key, "Running");
    await send(userRoutes.delete, { params: { name: "ana" } });
    await reaches(Key, "Stopped");
    expect((await get(Key)).Info).toBe("The user who started it was deleted or suspended.");
  });

  test("input and output that nest too deep are refused", async () => {
    await using site = await newSite();
    const { send, folderKey, start, reaches, get } = await jobsIn(site);
    const deep = `{"a":${"[".repeat(256)}${"]".repeat(256)}}`;
    await send(processRoutes.create, { folderKey, body: { ...cat, command: "echo", arguments: deep.slice(5, -1) } });
    await expect(start("cat", deep)).rejects.toThrow("InputArguments is nested deeper than the limit of 256 levels.");
    await expect(start("cat", JSON.parse(deep))).rejects.toThrow("The request is nested deeper");
    await send(hubRoutes.changeSettings, { body: { maxNesting: 255 } });
    const { Key } = await start("cat");
    await reaches(Key, "Faulted");
    expect((await get(Key)).Info).toContain("nested deeper than the limit of 255");
  });

  test("a job is stopped from another process, and faulted when its runner's lease runs out", async () => {
    await using site = await newSite();
    const [{ hub, send, folderKey, start, reaches }, other] = [await jobsIn(site), await jobsIn(site)];
    await send(processRoutes.create, { folderKey, body: { ...cat, name: "Nap", command: "sleep", arguments: "60" } });
    const { Key, Id } = await start("nap");
    await other.reaches(Key, "Running");
    await other.send(jobRoutes.stop, { folderKey, body: { jobIds: [Id] } });
    await reaches(Key, "Stopped");

    const orphan = { kind: "process", target_id: "", name: "Orphan", folder_key: folderKey } as const;
    const { id } = await recordJob(hub.store, await ownerOf(hub), orphan);
    expect((await other.get(id)).State).toBe("Pending");
    await hub.store.db
      .updateTable("jobs")
      .set({ lease_until: now(-1) })
      .execute();
    expect(await other.get(id)).toMatchObject({ State: "Faulted", Info: "Its runner went away before it ended." });
  });
});

test("a working directory below a file is refused", async () => {
  await using site = new Site();
  const { send, shared: folderKey } = await site.open();
  await expect(send(processRoutes.create, { folderKey, body: { ...cat, cwd: "/bin/cat/below" } })).rejects.toThrow(
    "is not a directory",
  );
});

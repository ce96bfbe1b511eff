import { expect, test } from "bun:test";
import { jobRoutes } from "../../../src/api/routes/jobs.ts";
import { processRoutes } from "../../../src/api/routes/processes.ts";
import { toolRoutes } from "../../../src/api/routes/tools.ts";
import { uipath } from "../../../src/api/server-types/uipath.ts";
import { recordJob } from "../../../src/hub/jobs/records.ts";
import { now } from "../../../src/hub/store/tables.ts";
import { eventually, onEachDatabase, type Site } from "../../support/hubs.ts";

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
    reaches: (key: string, state: string) => eventually(async () => (await get(key)).State === state),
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

  test("a job is stopped from another process, and faulted when its runner's lease runs out", async () => {
    await using site = await newSite();
    const [{ hub, send, folderKey, start, reaches }, other] = [await jobsIn(site), await jobsIn(site)];
    await send(processRoutes.create, { folderKey, body: { ...cat, name: "Nap", command: "sleep", arguments: "60" } });
    const { Key, Id } = await start("nap");
    await other.reaches(Key, "Running");
    await other.send(jobRoutes.stop, { folderKey, body: { jobIds: [Id] } });
    await reaches(Key, "Stopped");

    const orphan = { kind: "process", target_id: "", name: "Orphan", folder_key: folderKey, started_by: "" } as const;
    const { id } = await recordJob(hub, orphan);
    expect((await other.get(id)).State).toBe("Pending");
    await hub.store.db
      .updateTable("jobs")
      .set({ lease_until: now(-1) })
      .execute();
    expect(await other.get(id)).toMatchObject({ State: "Faulted", Info: "Its runner went away before it ended." });
  });
});

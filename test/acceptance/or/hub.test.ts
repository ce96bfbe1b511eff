import { beforeAll, expect, test } from "bun:test";
import { hubForAll, newFolder, newProcess, refused } from "../agenthub/support.ts";

const world = hubForAll();
const run = (words: string) => world.uip.run(`or ${words}`);
const data = (words: string) => world.uip.data(`or ${words}`);
const names = async (words: string) => (await data(words)).map(({ Name }) => Name);

beforeAll(async () => {
  const elsewhere = await newFolder(world.uip, "Alpha");
  await data("assets create beta 2 --type Integer");
  await data("assets create Gamma s3cret");
  await data(`assets create Zeta true --type Bool ${elsewhere}`);
  await newProcess(world.uip, "Echo", `--env api_token=s3cret ${elsewhere}`);
  await world.uip.data(`agenthub mcp create uipath --name Desk ${elsewhere}`);
});

test("lists sort by any field, either way", async () => {
  expect(await names("assets list --all-folders --sort-by name")).toEqual(["beta", "Gamma", "Zeta"]);
  expect(await names("assets list --all-folders --sort-by 'ValueType desc' --limit 2")).toEqual(["Gamma", "beta"]);
  expect(await names("folders list --sort-by 'Name desc' --type standard")).toEqual(["Shared", "Alpha"]);
  expect(await names("folders list --type personal")).toEqual([]);
  refused(await run("assets list --sort-by Nmae"), "Did you mean 'Name'?");
});

test("--all-fields adds the service's fields, and no secret", async () => {
  expect(await data("assets list --all-fields")).toMatchObject([{ Name: "beta", IntValue: 2 }, { Name: "Gamma" }]);
  for (const kind of ["assets", "processes"])
    expect(JSON.stringify(await data(`${kind} list --all-folders --all-fields`))).not.toContain("s3cret");
});

test.each(["or assets", "or processes", "agenthub mcp"])("%s reads all folders in one request", async (group) => {
  const { stdout, stderr } = await world.uip.run(`${group} list --all-folders --log-level debug --output table`);
  expect(stdout).toMatch(/FOLDER PATH.*\n.* Alpha/);
  expect(stderr.match(/GET (?!.*Folders)/g)).toHaveLength(1);
});

test("several jobs are waited for together, and a tenant's flags are only a warning", async () => {
  const { Key } = await data("processes get Echo --folder-path Alpha");
  const flags = `--input-arguments '{"n": 3.10}' --jobs-count 2 --job-priority High --wait-for-completion`;
  const { envelope, stderr } = await run(`jobs start ${Key} ${flags}`);
  expect(envelope.Data.Jobs).toMatchObject(Array(2).fill({ State: "Successful", InputArguments: '{"n":3.10}' }));
  expect(stderr).toContain("Ignored --job-priority");
  expect(await data("jobs list --all-folders --source Manual --started-after 2020-01-01")).toHaveLength(2);
  expect(await data("jobs list --all-folders --started-after 2999-01-01")).toEqual([]);
});

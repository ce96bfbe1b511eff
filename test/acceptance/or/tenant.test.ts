import { afterAll, beforeAll, expect, test } from "bun:test";
import { Tenant } from "../../fixtures/tenant.ts";
import { Machine } from "../../support/uip.ts";

const tenant = new Tenant();
const { contents } = tenant;
const finance = tenant.addFolder("Finance");
const uip = new Machine();
const report = contents.add("Releases", finance, { Name: "Report", ProcessType: "Process" });

beforeAll(async () => {
  tenant.forbiddenFolders.add(tenant.addFolder("Closed").Key);
  await uip.data(tenant.login);
});

afterAll(async () => {
  await uip[Symbol.asyncDispose]();
  await tenant[Symbol.asyncDispose]();
});

test("an asset's key is enough to show, change and delete it", async () => {
  const { Key, ValueType } = await uip.data("or assets create Region eu -s Global --folder-path Finance");
  expect(ValueType).toBe("Text");
  contents.Assets[0].Tags = [{ Name: "kept" }];
  expect((await uip.run(`or assets update ${Key} us`)).stderr).toBe("");
  expect(tenant.writes.at(-1)?.body).toMatchObject({ StringValue: "us", Tags: [{ Name: "kept" }] });
  expect(await uip.data(`or assets get ${Key} --all-fields`)).toMatchObject({ Value: "us", Tags: [{ Name: "kept" }] });
  await uip.data(`or assets delete ${Key} --yes`);
  expect(contents.Assets).toEqual([]);
});

test("no secret is shown even if the tenant sends it, and values for each robot are not dropped", async () => {
  const { Key } = await uip.data("or assets create Login ada:s3cret --type Credential --folder-path Finance");
  expect(contents.Assets[0]).toMatchObject({ CredentialUsername: "ada", CredentialPassword: "s3cret" });
  for (const words of [`get ${Key}`, "list --all-folders"])
    expect(JSON.stringify(await uip.data(`or assets ${words} --all-fields`))).not.toContain("s3cret");

  contents.Assets[0].ValueScope = "PerRobot";
  const writes = tenant.writes.length;
  expect((await uip.run(`or assets update ${Key} -d New`)).envelope.ErrorCode).toBe("not_supported");
  expect(tenant.writes).toHaveLength(writes);
});

test("a list of all folders says where each row is, and warns of a folder that is closed", async () => {
  const { envelope, stderr } = await uip.run("or processes list --all-folders");
  expect(envelope.Data).toMatchObject([{ Name: "Report", FolderKey: finance.Key, FolderPath: "Finance" }]);
  expect(stderr).toContain("Skipped the folder 'Closed'");
});

test("jobs start with a script's flags, and a key is enough to stop one", async () => {
  const flags = `--input-arguments '{"id": 9007199254740993}' --jobs-count 2 --job-priority High --reference run-7`;
  const { Jobs } = await uip.data(`or jobs start ${report.Key} ${flags}`);
  expect(Jobs).toMatchObject(Array(2).fill({ ProcessName: "Report", Priority: "High", State: "Pending" }));
  expect(contents.Jobs[0]).toMatchObject({ InputArguments: '{"id":9007199254740993}', Reference: "run-7" });
  expect((await uip.data(`or jobs stop ${Jobs[1].Key}`)).State).toBe("Stopped");
  expect(await uip.data("or jobs list --state Pending --folder-path Finance")).toMatchObject([{ Key: Jobs[0].Key }]);
  expect((await uip.run(`or jobs start ${report.Key} --input-arguments []`)).exitCode).toBe(3);
});

test("a wait ends at its timeout, however long the interval, and names the job under the same profile", async () => {
  await uip.data(`${tenant.login} --profile work`);
  const wait = "--wait-for-completion --timeout 1 --poll-interval 3600 --profile work";
  const { exitCode, envelope } = await uip.run(`or jobs start ${report.Key} ${wait}`);
  expect(exitCode).toBe(4);
  expect((await uip.data(envelope.NextCommand.replace("uip ", ""))).Key).toBe(contents.Jobs.at(-1).Key);
  expect(envelope.NextCommand).toContain("--profile work");
});

test("jobs page past the most that a tenant sends at once, in any order", async () => {
  const folder = tenant.addFolder("Busy");
  for (let n = 1000; n < 2200; n++)
    contents.add("Jobs", folder, { ReleaseName: `P${n}`, CreationTime: new Date(n * 1000).toISOString() });
  const list = async (flags: string) => (await uip.run(`or jobs list --folder-path Busy ${flags}`)).envelope;
  const last = await list("--offset 1198 --limit 5");
  expect([last.Data.map((job) => job.ProcessName), last.Pagination.HasMore]).toEqual([["P1001", "P1000"], false]);
  expect((await list("--limit 1000")).Pagination).toMatchObject({ Returned: 1000, HasMore: true });
  expect((await list("--sort-by ProcessName --limit 1")).Data).toMatchObject([{ ProcessName: "P1000" }]);
});

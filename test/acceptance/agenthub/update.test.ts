import { describe, expect, test } from "bun:test";
import { serveThreeTools } from "../../fixtures/three-tools.ts";
import { body, column, hubForAll, newProcess, refused } from "./support.ts";

const world = hubForAll();
const run = (words: string) => world.uip.run(`agenthub mcp ${words}`);
const data = (words: string) => world.uip.data(`agenthub mcp ${words}`);

/** The headers that the hub really sends to a server. */
async function headersSentTo(slug: string, upstream = world.upstream) {
  await data(`refresh-tools ${slug}`);
  return upstream.headers.findLast((headers) => headers.has("content-type"))?.toJSON();
}

test("flags change what they name, and nothing else", async () => {
  const flags =
    "--description Mine --version 2.1 --pin-tools --isolation shared --header Authorization=s3cret --header X-Team=a";
  const {
    etag: _,
    updatedAt: __,
    ...before
  } = await data(`create remote --name Merged --uri ${world.upstream.url} ${flags}`);
  expect(await data("update merged --name Renamed")).toMatchObject({ ...before, name: "Renamed" });
  expect(await headersSentTo("merged")).toMatchObject({ authorization: "s3cret", "x-team": "a" });
  expect(await data("update merged --no-pin-tools --is-active false")).toMatchObject({
    pinTools: false,
    isActive: false,
    isolation: "shared",
  });
});

test("a payload replaces the type's fields, and keeps those that it need not name", async () => {
  const cwd = world.uip.directory;
  await data(
    `create command --name Replaced --description Old --command /bin/cat --arg -u --env A=1 --cwd ${cwd} --pin-tools --isolation session`,
  );
  expect(await data(`update replaced ${body({ command: "/bin/echo" })}`)).toMatchObject({
    name: "Replaced",
    description: "",
    command: "/bin/echo",
    arguments: "",
    environmentVariables: "{}",
    cwd,
    pinTools: true,
    isolation: "session",
  });
});

test("a payload cannot hold a type or another slug", async () => {
  await data("create uipath --name Fixed");
  refused(await run(`update fixed ${body({ server: {}, type: 0 })}`), "--body, line 1, column 14: type: is immutable");
  refused(await run(`update fixed ${body({ server: { type: 4 } })}`), "server.type: is immutable");
  refused(await run(`update fixed ${body({ server: { slug: "other" } })}`), "slug: cannot change");
});

test("flags of other types are ignored, with a warning", async () => {
  await data("create uipath --name Other");
  const { envelope, stderr } = await run("update other --description New --uri nonsense --arg x");
  expect(envelope.Data.description).toBe("New");
  expect(stderr).toContain("Ignored --arg, --uri: 'other' is a uipath server.");
});

test("a uipath server keeps its tools, and a platform server its selection", async () => {
  await newProcess(world.uip, "Kept", "--category automation --description Runs");
  await data("create uipath --name Picked");
  await world.uip.data("agenthub mcp-tools create-resource --mcp picked --category automation --target-name Kept");
  expect((await data("update picked --description New")).toolCount).toBe(1);
  expect((await data(`update picked ${body({ server: {} })}`)).toolCount).toBe(1);
  expect((await data(`update picked ${body({ server: {}, tools: [] })}`)).toolCount).toBe(0);

  await data("create platform --name Selected --service orchestrator --tool Jobs_Get");
  expect((await data("update selected --description New")).selectedToolNames).toEqual(["Jobs_Get"]);
  const { toolCount } = await data("update selected --use-all-tools");
  refused(await run("update selected --tool Jobs_Get"), "uses all");
  expect((await data("update selected --no-use-all-tools")).selectedToolNames).toHaveLength(toolCount);
  expect(toolCount).toBeGreaterThan(1);
});

test("a swagger server moves between a URL and a file, and keeps its filters", async () => {
  const tools = async () => column(await world.uip.data("agenthub mcp-tools list --mcp pets"), "name");
  await data(`create swagger --name Pets --spec-url ${world.upstream.specUrl} --filter method:get`);
  await world.uip.write("pets.json", JSON.stringify(world.upstream.document).replace("listPets", "findPets"));
  expect((await data("update pets --spec-file pets.json --dry-run")).plan.resolved.swaggerContent).toMatch(
    /^<\d+ bytes>$/,
  );
  expect(await data("update pets --spec-file pets.json")).not.toHaveProperty("swaggerUrl");
  await data("update pets --description New");
  expect(await tools()).toEqual(["findPets"]);
});

test("a type that create cannot make is updated like any other", async () => {
  const stdin = JSON.stringify({ servers: [{ type: "process-assistant", name: "Assistant" }] });
  await world.uip.data("agenthub apply --file -", { stdin });
  expect(await data("update assistant --description New")).toMatchObject({ type: 5, description: "New" });
});

test("the hub's warnings go to stderr", async () => {
  const { envelope, stderr } = await run("create command --name Absent --command no-such-program");
  expect(stderr).toContain("'no-such-program' was not found");
  expect(envelope.Data).not.toHaveProperty("warnings");
});

test("updates at once on different fields all hold", async () => {
  await data("create command --name Raced --command /bin/cat");
  const changes = [
    "--name Winner",
    "--description d",
    "--version 9",
    "--arg -u",
    "--env A=1",
    "--pin-tools",
    "--isolation shared",
  ];
  await Promise.all(changes.map((flags) => data(`update raced ${flags}`)));
  expect(await data("get raced")).toMatchObject({
    name: "Winner",
    description: "d",
    version: "9",
    arguments: "-u",
    environmentVariables: '{"A":"1"}',
    pinTools: true,
    isolation: "shared",
  });
});

describe("secrets", () => {
  test("**** keeps one, and dropping one needs --yes", async () => {
    await data(`create remote --name Guarded --uri ${world.upstream.url} --header X-Api-Key=s3cret`);
    await data("update guarded --header X-Api-Key=**** --header X-Team=b");
    expect(await headersSentTo("guarded")).toMatchObject({ "x-api-key": "s3cret", "x-team": "b" });

    refused(
      await run("update guarded --header X-Api-Key=**** --header X-Token=****"),
      "X-Token is ****, but there is no stored secret",
    );
    for (const input of ["--header X-Team=c", "--header X-Team=c --dry-run", body({ uri: world.upstream.url })]) {
      const { envelope } = await run(`update guarded ${input}`);
      expect(envelope).toMatchObject({
        ErrorCode: "confirmation_required",
        Message: expect.stringContaining("X-Api-Key"),
      });
    }
    await data("update guarded --header X-Api-Key=rotated");
    expect(await headersSentTo("guarded")).toMatchObject({ "x-api-key": "rotated" });
    await data("update guarded --header X-Team=c --yes");
    expect(await headersSentTo("guarded")).not.toHaveProperty("x-api-key");
  });

  test.each([
    ["secret", "s3cret"],
    ["asset", "%ASSETS/Moved%"],
  ])("a move to another origin needs the %s again", async (kind, value) => {
    using elsewhere = serveThreeTools();
    if (kind === "asset") await world.uip.data("or assets create Moved s3cret");
    await data(`create remote --name moved-${kind} --uri ${world.upstream.url} --header Authorization=${value}`);
    await data(`update moved-${kind} --uri ${world.upstream.url}/v2`);

    const move = `update moved-${kind} --uri ${elsewhere.url}`;
    refused(await run(move), "a move to another origin does not take its secrets");
    refused(await run(`${move} --yes --dry-run`), "a move to another origin does not take its secrets");
    refused(await run(`${move} --header Authorization=****`), "a move to another origin");
    await data(`${move} --header Authorization=${value}`);
    expect(await headersSentTo(`moved-${kind}`, elsewhere)).toMatchObject({ authorization: "s3cret" });
  });
});

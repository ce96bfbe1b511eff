import { afterAll, beforeAll, expect, test } from "bun:test";
import { hubForAll } from "./support.ts";

// The requests that UiPath's Python SDK makes, and what its parsers insist on.

const world = hubForAll();
let hub: Awaited<ReturnType<typeof world.uip.serve>>;
let token: string;
let folderKey: string;
let asBob: Record<string, string>;

async function get(path: string, headers: Record<string, string> = {}) {
  const response = await fetch(`${hub.url}/local/default/${path}`, {
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  return { status: response.status, json: (await response.json()) as any };
}

beforeAll(async () => {
  const { uip, upstream } = world;
  folderKey = (await uip.data("or folders create Büro --parent Shared")).Key;
  await uip.data("or folders create Büro");
  await uip.data(
    `agenthub mcp create remote --name 'My Server/1' --uri ${upstream.url} --header A=1 --folder-key ${folderKey}`,
  );
  await uip.data(`agenthub mcp create command --name Local --command /bin/cat --arg -u --folder-key ${folderKey}`);
  await uip.data("agenthub mcp create uipath --name Elsewhere");
  await uip.data("or assets create Region north --type Text");
  await uip.data("or assets create Hidden s3cret --type Secret");
  await uip.data("or processes create Copy --category automation --command /bin/cat");
  await uip.data("hub user create bob");
  await uip.data("hub user grant bob --role user");
  asBob = { authorization: `Bearer ${(await uip.data("hub token create sdk --user bob")).token}` };
  ({ token } = await uip.data("hub token create sdk"));
  hub = await uip.serve();
});

afterAll(() => hub.stop());

test("a folder is found by its last segment, page by page", async () => {
  const page = async (skip: number, take: number) =>
    (
      await get(
        `orchestrator_/api/FoldersNavigation/GetFoldersForCurrentUser?searchText=B%C3%BCro&skip=${skip}&take=${take}`,
      )
    ).json.PageItems;
  const all = await page(0, 20);
  expect(all).toContainEqual(expect.objectContaining({ Key: folderKey, FullyQualifiedName: "Shared/Büro" }));
  expect([await page(0, 1), await page(1, 1), await page(2, 1)]).toEqual([[all[0]], [all[1]], []]);
});

test("each of the three folder headers works, and a key outranks a path", async () => {
  const slugs = async (headers: Record<string, string>) =>
    (await get("agenthub_/api/servers", headers)).json.map(({ slug }) => slug);
  const encoded = Buffer.from("Shared/Büro", "utf16le").toString("base64");
  expect(await slugs({ "x-uipath-folderpath": "Shared" })).toEqual(["elsewhere"]);
  expect(await slugs({ "x-uipath-folderpath-encoded": encoded })).toEqual(["local", "my-server-1"]);
  expect(await slugs({ "x-uipath-folderkey": folderKey, "x-uipath-folderpath": "Shared" })).toEqual([
    "local",
    "my-server-1",
  ]);
  expect(await slugs({})).toHaveLength(3);
});

test("a server is found by its display name, with the types that the SDK's model has", async () => {
  const { json } = await get("agenthub_/api/servers/My%20Server%2F1", { "x-uipath-folderkey": folderKey });
  expect(json).toMatchObject({
    type: 4,
    status: 0,
    arguments: world.upstream.url,
    environmentVariables: '{"A":"1"}',
    mcpUrl: `${hub.url}/local/default/agenthub_/mcp/${folderKey}/my-server-1`,
  });
});

test("agents come wrapped in value", async () => {
  expect(
    (await get("agenthub_/api/remote-a2a-agents?top=20&skip=0", { "x-uipath-folderkey": folderKey })).json.value,
  ).toEqual([]);
});

test("an error has a string code and a readable title", async () => {
  expect(await get("agenthub_/api/servers/absent", { "x-uipath-folderkey": folderKey })).toMatchObject({
    status: 404,
    json: { errorCode: "not_found", title: expect.stringContaining("'absent'") },
  });
});

test("a tool is called with the bearer token alone, and no initialize", async () => {
  const { mcpUrl } = (await get("agenthub_/api/servers/my-server-1")).json;
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "uipath-python", version: "0" },
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const response = await fetch(mcpUrl, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": "two",
    },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "two", arguments: {}, _meta },
    }),
  });
  expect(((await response.json()) as any).result.content).toEqual([{ type: "text", text: "two" }]);
});

const assets = "orchestrator_/odata/Assets/UiPath.Server.Configuration.OData.GetFiltered";

test("an asset has a Value, unless it is hidden", async () => {
  expect((await get(assets)).json.value.map(({ Value }) => Value)).toEqual([undefined, "north"]);
});

test.each([
  ["Name in ('region', 'it''s, (x)')", ["Region"]],
  ["startswith(Name,'hid') or (endswith(Name,'ion') and not Name eq 'x')", ["Hidden", "Region"]],
  ["not (Name eq 'Region' or Name eq 'x')", ["Hidden"]],
])("the filter %s", async (filter, names) => {
  expect((await get(`${assets}?$filter=${filter}`)).json.value.map(({ Name }) => Name)).toEqual(names);
});

test("jobs are found by a list of keys, with their output for whoever may see it", async () => {
  const run = async (input: object) =>
    (
      await world.uip.data([
        "or",
        "jobs",
        "start",
        "Copy",
        "--input-arguments",
        JSON.stringify(input),
        "--wait-for-completion",
      ])
    ).Key;
  const [small, large] = [await run({ n: 1 }), await run({ text: "x".repeat(40_000) })];
  const list = async (filter: string, headers = {}) =>
    (await get(`orchestrator_/odata/Jobs?$filter=${filter}&$select=Id,Key`, headers)).json.value;
  const absent = Array.from({ length: 49 }, () => crypto.randomUUID());
  const byKeys = `Key in ('${[small.toUpperCase(), ...absent].join("','")}')`;
  expect(await list(byKeys)).toMatchObject([{ Key: small, OutputArguments: '{"n":1}' }]);
  expect((await list(byKeys, asBob)).map(Object.keys)).toEqual([expect.not.arrayContaining(["OutputArguments"])]);
  expect(
    await list(`State in ('Successful','Faulted') and not Key eq ${small} and startswith(ReleaseName,'co')`),
  ).toMatchObject([{ Key: large, Info: expect.stringContaining("too large") }]);
});

test("the catalog has the fields that the SDK requires, and keeps to the types asked for", async () => {
  const search = async (query: string, headers = {}) =>
    (await get(`resourcecatalog_/Entities/Search?skip=0&take=20&${query}`, headers)).json.value;
  const strings = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, expect.any(String)]));
  const folder = {
    id: expect.any(Number),
    ...strings("key displayName code fullyQualifiedName timestamp tenantKey accountKey type path"),
  };
  expect(await search("name=cop")).toMatchObject([
    { ...strings("entityKey name entityType scope searchState timestamp accountKey"), folders: [folder] },
  ]);
  const names = async (query: string, headers = {}) => (await search(query, headers)).map(({ name }) => name);
  expect(await names("entityTypes=asset&entityTypes=process")).toEqual(["Copy", "Hidden", "Region"]);
  expect(await names("entityTypes=asset&entityTypes=process", asBob)).toEqual(["Copy"]);
  expect(await names("entityTypes=mcpserver&entitySubType=command")).toEqual(["Local"]);
});

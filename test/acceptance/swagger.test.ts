import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { object, posting, string, v3 } from "../openapi/documents.ts";
import { startApi } from "../support/api.ts";
import { Machine } from "../support/uip.ts";

const photo = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]);

const pets = `
openapi: 3.0.3
servers: [{ url: /v1 }]
paths:
  /pets/{id}:
    parameters: [{ name: id, in: path, schema: { type: integer } }]
    get: { operationId: getPet }
    put:
      operationId: renamePet
      requestBody: { content: { application/json: { schema: { $ref: "models/pet.json" } } } }
  /photo:
    get: { operationId: getPhoto, tags: [photos] }
`;

/** An API that serves its own document. */
const petShop = () =>
  startApi(({ method, target, text }) => {
    if (target === "/openapi.yaml") return new Response(pets);
    if (target === "/models/pet.json") return Response.json(object({ name: string }, { required: ["name"] }));
    if (target === "/v1/photo") return new Response(photo, { headers: { "content-type": "image/png" } });
    if (target === "/v1/pets/404") return Response.json({ error: "no such pet" }, { status: 404 });
    return Response.json({ method, target, text });
  });

const ping = (url: string) => v3({ "/ping": { get: { operationId: "ping" } } }, { servers: [{ url }] });
const keysSentTo = (api: ReturnType<typeof startApi>) => api.requests.map(({ headers }) => headers.get("x-api-key"));

test("an MCP client calls an API through a serving hub", async () => {
  using api = petShop();
  await using machine = await Machine.withHub();
  await machine.serve();
  const asset = await machine.data("or assets create PetKey hunter2");
  const server = await machine.data(
    `agenthub mcp create swagger --name pets --spec-url ${api.url}/openapi.yaml --header X-Api-Key=%ASSETS/PetKey%`,
  );
  const { token } = await machine.data("hub token create laptop");
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(server.mcpUrl), { requestInit }));
  const call = (name: string, args = {}): Promise<any> => client.callTool({ name, arguments: args });

  expect((await client.listTools()).tools.map(({ name, annotations }) => [name, annotations?.readOnlyHint])).toEqual([
    ["getPet", true],
    ["renamePet", false],
    ["getPhoto", true],
  ]);
  const renamed = await call("renamePet", { id: 7, name: "Rex" });
  expect(JSON.parse(renamed.content[0].text)).toEqual({ method: "PUT", target: "/v1/pets/7", text: '{"name":"Rex"}' });
  expect((await call("getPhoto")).content).toEqual([{ type: "image", mimeType: "image/png", data: photo.toBase64() }]);
  expect(await call("getPet", { id: 404 })).toMatchObject({
    isError: true,
    content: [{ text: 'HTTP 404 Not Found\n{"error":"no such pet"}' }],
  });
  expect((await call("getPet", { id: "../admin" })).isError).toBe(true);
  await machine.data(`or assets update ${asset.Key} hunter3`);
  await call("getPhoto");
  await client.close();

  // The document and its reference got no key, the refused call was never sent, and the hub's token stayed home.
  expect(keysSentTo(api)).toEqual([null, null, "hunter2", "hunter2", "hunter2", "hunter3"]);
  expect(api.requests.some(({ headers }) => headers.has("authorization"))).toBe(false);

  await machine.data("agenthub mcp call pets getPet id=9007199254740993");
  expect(api.requests.at(-1)?.target).toBe("/v1/pets/9007199254740993");
});

test("a file is bundled, and its copy serves later filters and refreshes", async () => {
  using api = petShop();
  await using machine = await Machine.withHub();
  await machine.write("api/pets.yaml", pets);
  const create = "agenthub mcp create swagger --name pets --spec-file api/pets.yaml";
  expect((await machine.run(create)).envelope.Instructions).toContain("--base-url https://api.example.com/v1");

  expect((await machine.run(`${create} --base-url ${api.url}/v1`)).stderr).toContain(
    "Skipped PUT /pets/{id}: it refers to 'models/pet.json': There is no such file.",
  );
  await machine.write("api/models/pet.json", JSON.stringify(object({ name: string })));
  expect((await machine.data("agenthub mcp update pets --spec-file api/pets.yaml")).toolCount).toBe(3);
  await machine.write("api/pets.yaml", "");
  expect((await machine.data("agenthub mcp update pets --filter !tag:photos")).toolCount).toBe(2);
  expect((await machine.data("agenthub mcp refresh-tools pets")).toolCount).toBe(2);

  await machine.data("agenthub mcp call pets renamePet id=1 name=Rex");
  expect(api.requests).toMatchObject([{ target: "/v1/pets/1", text: '{"name":"Rex"}' }]);
});

test("a document's URL gets the headers only once it asks, and its references stay at its origin", async () => {
  using other = startApi();
  const document = { ...posting({}), paths: { ...ping("").paths, ...posting({ $ref: `${other.url}/x.json` }).paths } };
  using docs = startApi(({ headers }) => Response.json(document, { status: headers.has("x-api-key") ? 200 : 401 }));
  await using machine = await Machine.withHub();
  const create = `agenthub mcp create swagger --name api --spec-url ${docs.url}/api.json --base-url ${other.url}`;

  expect((await machine.run(create)).envelope.Message).toContain("answered HTTP 401");
  const { stderr } = await machine.run(`${create} --header X-Api-Key=hunter2`);
  expect(stderr).toContain("not at the document's origin");
  expect(keysSentTo(docs)).toEqual([null, null, "hunter2"]);
  expect(other.requests).toEqual([]);
});

test("a document that moves its API does not take the headers along", async () => {
  using first = startApi();
  using second = startApi();
  let reply = () => Response.json(ping(first.url));
  using docs = startApi(() => reply());
  await using machine = await Machine.withHub();
  await machine.data(`agenthub mcp create swagger --name api --spec-url ${docs.url}/a.json --header X-Api-Key=hunter2`);

  reply = () => new Response(null, { status: 503 });
  expect((await machine.run("agenthub mcp refresh-tools api")).envelope.Message).toContain("HTTP 503");
  await machine.data("agenthub mcp call api ping");
  expect(keysSentTo(first)).toEqual(["hunter2"]);

  reply = () => Response.json(ping(second.url));
  expect((await machine.run("agenthub mcp refresh-tools api")).stderr).toContain("will not get the server's headers");
  await machine.data("agenthub mcp update api --name renamed");
  await machine.data("agenthub mcp call api ping");
  expect((await machine.run(`agenthub mcp update api --spec-url ${docs.url}/b.json`)).envelope.Message).toContain(
    "X-Api-Key",
  );

  await machine.data(`agenthub mcp update api --base-url ${second.url} --header X-Api-Key=hunter2`);
  await machine.data("agenthub mcp call api ping");
  expect(keysSentTo(second)).toEqual([null, "hunter2"]);
});

test("a new document does not take along an asset that was only kept", async () => {
  await using machine = await Machine.withHub();
  await machine.write("a.json", JSON.stringify(ping("http://127.0.0.1:1")));
  await machine.write("b.json", JSON.stringify(ping("http://127.0.0.1:2")));
  await machine.data("agenthub mcp create swagger --name api --spec-file a.json --header X-Api-Key=%ASSETS/Key%");
  expect((await machine.run("agenthub mcp update api --spec-file b.json")).envelope.Message).toContain(
    "another origin",
  );
  await machine.data("agenthub mcp update api --spec-file b.json --header X-Api-Key=%ASSETS/Key%");
});

test("a server with many tools comes with a warning, and the hub's limit holds", async () => {
  await using machine = await Machine.withHub();
  const paths = Object.fromEntries(Array.from({ length: 129 }, (_, n) => [`/${n}`, { get: {} }]));
  const stdin = JSON.stringify(v3(paths, { servers: [{ url: "http://127.0.0.1:1" }] }));
  const create = (name: string) => machine.run(`agenthub mcp create swagger --name ${name} --spec-file -`, { stdin });
  expect((await create("many")).stderr).toMatch(/129 tools.*--filter/);
  await machine.data("hub config set maxDocumentBytes 1000");
  expect((await create("large")).envelope.Message).toContain("limit of 1000 bytes");
});

test("an editor cannot point the hub at a private address, by URL or by document", async () => {
  using api = startApi();
  await using admin = await Machine.withHub();
  await using editor = await teammateOf(admin, (await admin.serve()).url, "editor");
  await editor.write("api.json", JSON.stringify(ping(api.url)));

  for (const source of [`--spec-url ${api.url}`, "--spec-file api.json"]) {
    const { envelope } = await editor.run(`agenthub mcp create swagger --name api ${source} --folder-path Shared`);
    expect(envelope.Message).toContain("loopback or private address");
  }
  expect(api.requests).toEqual([]);
});

test("an editor who replaces an admin's document does not reach that host's other ports", async () => {
  using api = startApi();
  using other = startApi();
  await using admin = await Machine.withHub();
  await admin.write("api.json", JSON.stringify(ping(api.url)));
  await admin.data("agenthub mcp create swagger --name api --spec-file api.json");
  await using editor = await teammateOf(admin, (await admin.serve()).url, "editor");

  const document = ping(api.url);
  Object.assign(document.paths, { "/other": { get: { operationId: "other", servers: [{ url: other.url }] } } });
  await editor.write("api.json", JSON.stringify(document));
  await editor.data("agenthub mcp update api --spec-file api.json --filter operation:ping");
  await editor.data("agenthub mcp update api --filter operation:*");
  await editor.data("agenthub mcp call api ping");
  expect((await editor.run("agenthub mcp call api other")).stdout).toContain("loopback or private address");
  expect([api.requests.length, other.requests.length]).toEqual([1, 0]);
});

test("an API is read and called through a relay, and only editors learn where it is", async () => {
  using api = petShop();
  await using admin = await Machine.withHub();
  await using user = await teammateOf(admin, (await admin.serve()).url, "user");
  const create = `agenthub mcp create swagger --name pets --spec-url ${api.url}/openapi.yaml --use-relay`;
  expect((await admin.run(create)).envelope.Message).toBe("No relay is connected.");
  const relay = await admin.start("hub relay --allow 127.0.0.1");
  await admin.data(`${create} --header X-Api-Key=hunter2`);
  await user.data("agenthub mcp call pets getPet id=7");
  expect(keysSentTo(api)).toEqual([null, null, "hunter2"]);

  await relay.stop();
  await admin.start("hub relay --allow other.test");
  await admin.until("hub status", ({ tunnels }) => tunnels.length === 1);
  expect((await admin.run("agenthub mcp call pets getPet id=7")).stdout).toContain("allows 127.0.0.1");
  const { stdout } = await user.run("agenthub mcp call pets getPet id=7");
  expect(stdout).toContain("connection to the API failed");
  expect(stdout).not.toContain("127.0.0.1");

  // A call that is refused before it is sent says nothing of the API.
  expect((await user.run("agenthub mcp call pets getPet")).stdout).toContain("Nothing was sent");
  expect((await admin.data("agenthub mcp get pets")).status).toBe(0);
});

async function teammateOf(admin: Machine, url: string, role: string) {
  await admin.data("hub user create eve");
  await admin.data(`hub user grant eve --role ${role}`);
  const { token } = await admin.data("hub token create laptop --user eve");
  const machine = new Machine();
  await machine.data(`login --authority ${url} --token env.TOKEN`, { env: { TOKEN: token } });
  machine.env.UIPATH_FOLDER_PATH = "Shared";
  return machine;
}

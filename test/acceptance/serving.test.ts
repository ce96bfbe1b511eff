import { expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Machine } from "../support/uip.ts";

/** A token that is about to expire, and that `statusWith` has been served with. A slow machine gets a longer one. */
async function usedBriefToken(machine: Machine, statusWith: (headers: object) => Promise<number>) {
  for (const seconds of [2, 8, 32]) {
    const { token, expiresAt } = await machine.data(`hub token create brief-${seconds} --expires-in ${seconds}s`);
    const headers = { authorization: `Bearer ${token}` };
    const status = await statusWith(headers);
    const leftMs = () => Date.parse(expiresAt) - Date.now();
    if (leftMs() <= 0) continue;
    expect(status).toBe(200);
    return { headers, expiry: () => Bun.sleep(leftMs() + 20) };
  }
  throw new Error("Every token expired before its first use was answered.");
}

test("hub serve on a new machine creates the hub, logs in, and prints no credential", async () => {
  await using machine = new Machine();
  const hub = await machine.serve();
  expect(hub.data).toEqual({
    url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    consoleUrl: `${hub.url}/console/`,
  });
  expect(await (await fetch(`${hub.url}/healthz`)).json()).toEqual({ status: "ok" });
  expect(await machine.data("or folders list")).toMatchObject([{ Path: "Shared" }]);

  const entries = readdirSync(machine.home, { recursive: true }).map((name) => join(machine.home, String(name)));
  expect([machine.home, ...entries].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  await hub.stop();
  expect([hub.child.exitCode, await hub.stderr]).toEqual([0, ""]);
});

test("a second hub is refused the same home and the same port, and a killed one blocks neither", async () => {
  await using machine = new Machine();
  await using other = new Machine();
  const hub = await machine.serve();
  expect((await machine.run("hub serve --port 0")).envelope.Message).toContain("already serving");
  expect((await other.run(`hub serve --port ${new URL(hub.url).port}`)).envelope.Message).toContain("in use");
  await hub.stop("SIGKILL");
  expect(await machine.data("or folders list")).toHaveLength(1);
  expect((await fetch(`${(await machine.serve()).url}/healthz`)).status).toBe(200);
});

test("the public URL is remembered for other commands", async () => {
  await using machine = await Machine.withHub();
  await (await machine.serve("--public-url https://mcp.example.test/tools/")).stop();
  const { mcpUrl, folderKey } = await machine.data("agenthub mcp create uipath --name picked");
  expect(mcpUrl).toBe(`https://mcp.example.test/tools/local/default/agenthub_/mcp/${folderKey}/picked`);
});

test("listening beyond loopback in the clear is refused", async () => {
  await using machine = new Machine();
  for (const flags of ["--host 0.0.0.0", "--host :: --public-url http://mcp.example.test"]) {
    const { exitCode, envelope } = await machine.run(`hub serve --port 0 ${flags}`);
    expect([exitCode, envelope.Instructions]).toEqual([3, expect.stringContaining("--tls-cert")]);
  }
});

test("a page under another name or from another origin is kept out, until the origin is allowed", async () => {
  await using machine = await Machine.withHub();
  const { url } = await machine.serve();
  const { token } = await machine.data("hub token create test");
  const me = (headers: object, method = "GET") =>
    fetch(`${url}/local/default/hub_/api/me`, { method, headers: { authorization: `Bearer ${token}`, ...headers } });
  const page = { origin: "https://app.example.test" };

  expect((await me({ origin: url })).status).toBe(200);
  expect((await me({ host: "rebound.example.test" })).status).toBe(403);
  expect((await me({ origin: "null" })).status).toBe(403);
  expect((await me(page)).status).toBe(403);
  await machine.data(`hub config set allowedOrigins ${page.origin}`);
  for (const method of ["OPTIONS", "GET"]) {
    const response = await me(page, method);
    expect([response.ok, response.headers.get("access-control-allow-origin")]).toEqual([true, page.origin]);
  }
});

test("a teammate logs in over TLS and works within their role", async () => {
  await using host = await Machine.withHub();
  await using laptop = new Machine();
  const [key, cert] = [join(host.directory, "key.pem"), join(host.directory, "cert.pem")];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=hub \
    -addext subjectAltName=IP:127.0.0.1 -keyout ${key} -out ${cert}`.quiet();
  const { url } = await host.serve(`--tls-cert ${cert} --tls-key ${key}`);
  await host.data("or folders create Finance");
  await host.data("hub user create ana");
  await host.data("hub user grant ana --role editor --folder-path Finance");
  const { token } = await host.data("hub token create laptop --user ana --expires-in 1h");

  Object.assign(laptop.env, { NODE_EXTRA_CA_CERTS: cert, TOKEN: token, UIPATH_FOLDER_PATH: "Finance" });
  expect(url).toStartWith("https://");
  await laptop.data(`login --authority ${url} --token env.TOKEN`);
  expect(await laptop.data("or folders list")).toMatchObject([{ Path: "Finance" }]);
  await laptop.data("or assets create Key secret");
  await laptop.data("agenthub mcp create platform --name orchestrator --service orchestrator --tool Assets_Get");
  const { structuredContent } = await laptop.data("agenthub mcp call orchestrator Assets_Get");
  expect(structuredContent.value).toMatchObject([{ Name: "Key" }]);

  const refused = await laptop.run("agenthub mcp create command --name shell --command sh --arg -c");
  expect([refused.exitCode, refused.envelope.ErrorCode]).toEqual([2, "permission_denied"]);

  const own = await laptop.data("hub token create forever --expires-in never");
  expect(Date.parse(own.expiresAt)).toBeLessThanOrEqual(Date.now() + 3_600_000);
  await host.data("hub token revoke laptop --yes");
  expect((await laptop.run("or folders list")).exitCode).toBe(2);
  expect((await host.data("hub token list")).items).toEqual([]);
});

test("a token stops working when it expires", async () => {
  await using machine = await Machine.withHub();
  const { url } = await machine.serve();
  const me = (headers: object) => fetch(`${url}/local/default/hub_/api/me`, { headers: { ...headers } });
  const brief = await usedBriefToken(machine, async (headers) => (await me(headers)).status);
  await brief.expiry();
  expect(await (await me(brief.headers)).json()).toMatchObject({ status: 401, title: "The token has expired." });
});

test("a hub that cannot have its socket serves without it, and says what that costs", async () => {
  await using machine = await Machine.withHub();
  await machine.write(".uip/hub/hub.sock/in-the-way", "");
  const hub = await machine.serve();
  const { token } = await machine.data("hub token create laptop");
  expect((await fetch(`${hub.url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
  await hub.stop();
  expect(await hub.stderr).toContain("will not share the hub's children");
});

test("a hub that has been busy leaves its whole database in one file", async () => {
  await using machine = await Machine.withHub();
  const hub = await machine.serve();
  await machine.data("or processes create mirror --command /bin/cat");
  await machine.data("or jobs start mirror --wait-for-completion");
  await machine.data("agenthub mcp create platform --name api --service orchestrator --use-all-tools");
  await machine.data("agenthub mcp call api Jobs_Get");
  await hub.stop();
  const files = () => readdirSync(join(machine.home, "hub")).filter((name) => name.startsWith("hub.db"));
  expect(files()).toEqual(["hub.db"]);
  await machine.data("agenthub mcp call api Jobs_Get");
  expect(files()).toEqual(["hub.db"]);
});

test("a request that was let in once is still refused from a page, under another name, and once its token has expired", async () => {
  await using machine = await Machine.withHub();
  await machine.serve();
  const { mcpUrl } = await machine.data("agenthub mcp create uipath --name picked");
  const lasting = { authorization: `Bearer ${(await machine.data("hub token create lasting")).token}` };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: {} });
  const status = async (headers: object) =>
    (await fetch(mcpUrl, { method: "POST", headers: { ...headers }, body })).status;

  const brief = await usedBriefToken(machine, status);
  expect([await status(lasting), await status(lasting)]).toEqual([200, 200]);
  expect(await status({ ...lasting, origin: "https://app.example.test" })).toBe(403);
  expect(await status({ ...lasting, host: "rebound.example.test" })).toBe(403);
  expect(await status({})).toBe(401);
  await brief.expiry();
  expect([await status(brief.headers), await status(lasting)]).toEqual([401, 200]);
  await machine.data("hub token revoke lasting");
  expect(await status(lasting)).toBe(401);
});

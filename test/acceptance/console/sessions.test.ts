import { Database } from "bun:sqlite";
import { afterAll, beforeAll, expect, test } from "bun:test";
import { hubPaths } from "../../../src/hub/store/paths.ts";
import { signInLink } from "../../support/browser.ts";
import { executable, Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

const friend = "https://friend.example";
let machine: Machine;
let url: string;

beforeAll(async () => {
  machine = await Machine.withHub();
  ({ url } = await machine.serve());
  await machine.data(`hub config set allowedOrigins ${friend}`);
});

afterAll(() => machine[Symbol.asyncDispose]());

const tokenIn = (link: string) => new URL(link).hash.replace("#sign-in=", "");

async function signIn(credential: string, headers = {}) {
  const init = { method: "POST", headers: { authorization: `Bearer ${credential}`, ...headers } };
  const response = await fetch(`${url}/console/session`, init);
  const setCookie = response.headers.get("set-cookie") ?? "";
  const { proof } = await response.json();
  return { status: response.status, setCookie, headers: { cookie: setCookie.split(";")[0], "x-uip-session": proof } };
}

const newSession = async () => signIn(tokenIn(await signInLink(machine)));

const statusWith = async (headers) => (await fetch(`${url}/local/default/hub_/api/me`, { headers })).status;

test("the hub's root leads to a page that may load only its own files", async () => {
  const page = await fetch(url);
  expect(page.url).toBe(`${url}/console/`);
  expect(page.headers.get("content-security-policy")).toContain("default-src 'none'; script-src 'self'");
  const files = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, file]) => new URL(file, page.url));
  const types = await Promise.all(files.map(async (file) => (await fetch(file)).headers.get("content-type")));
  expect(types.map((type) => type!.split(";")[0]).sort()).toEqual(["image/svg+xml", "text/css", "text/javascript"]);
  expect((await fetch(`${url}/console/nothing.js`)).status).toBe(404);
});

test("a link signs in once, even when it is opened twice at the same time, and is no API token", async () => {
  const token = tokenIn(await signInLink(machine));
  expect(await statusWith({ authorization: `Bearer ${token}` })).toBe(401);
  const attempts = await Promise.all([signIn(token), signIn(token)]);
  expect(attempts.map(({ status }) => status).sort()).toEqual([200, 401]);
});

test("a link lasts five minutes", async () => {
  const link = await machine.data("hub console");
  expect(Date.parse(link.expiresAt) - Date.now()).toBeWithin(240_000, 300_001);
  using database = new Database(hubPaths(machine.home).database);
  database.run(
    "pragma busy_timeout = 5000; update tokens set expires_at = '2020-01-01T00:00:00.000Z' where kind = 'link'",
  );
  expect((await signIn(tokenIn(link.url))).status).toBe(401);
});

test("a session needs both its cookie and the page's proof", async () => {
  const { setCookie, headers } = await newSession();
  expect(setCookie).toMatch(/HttpOnly.*SameSite=Strict/);
  expect(await statusWith(headers)).toBe(200);
  expect(await statusWith({ cookie: headers.cookie })).toBe(401);
  expect(await statusWith({ "x-uip-session": headers["x-uip-session"] })).toBe(401);
  expect(await statusWith({ ...headers, "x-uip-session": (await newSession()).headers["x-uip-session"] })).toBe(401);
});

test("no other origin can start or use a session, not even one that may call with a token", async () => {
  const { token } = await machine.data("hub token create web");
  const { headers } = await signIn(token, { origin: url, "sec-fetch-site": "same-origin" });
  expect(await statusWith({ authorization: `Bearer ${token}`, origin: friend })).toBe(200);
  for (const foreign of [{ origin: friend }, { origin: "https://other.example" }, { "sec-fetch-site": "same-site" }]) {
    expect(await statusWith({ ...headers, ...foreign })).toBe(403);
    expect((await signIn(token, foreign)).status).toBe(403);
  }
});

test("signing out ends the session on the hub", async () => {
  const { headers } = await newSession();
  expect(await statusWith(headers)).toBe(200);
  await fetch(`${url}/console/session`, { method: "DELETE", headers });
  expect(await statusWith(headers)).toBe(401);
});

test("sessions and links do not outlast the token that they came from", async () => {
  await machine.data("hub user create ana");
  const { token, expiresAt } = await machine.data("hub token create short --user ana --expires-in 1h");
  const first = await signIn(token);
  const linkFrom = async (headers) =>
    tokenIn(
      (await (await fetch(`${url}/local/default/hub_/api/console/links`, { method: "POST", headers })).json()).url,
    );
  const second = await signIn(await linkFrom(first.headers));
  const unused = await linkFrom(second.headers);
  const me = await (await fetch(`${url}/local/default/hub_/api/me`, { headers: second.headers })).json();
  expect(me).toMatchObject({ name: "ana", expiresAt });

  await machine.data("hub token revoke short --user ana");
  expect([await statusWith(first.headers), await statusWith(second.headers)]).toEqual([401, 401]);
  expect((await signIn(unused)).status).toBe(401);
});

test("hub serve shows a sign-in link on a terminal, and nowhere else", async () => {
  await using other = await Machine.withHub();
  expect((await other.run("hub console")).envelope.Instructions).toContain("not serving");

  const piped = await other.serve();
  expect(piped.data.consoleUrl).toBe(`${piped.url}/console/`);
  await piped.stop();
  expect(await piped.stderr).not.toContain("sign-in=");

  let screen = "";
  const terminal = { cols: 200, data: (_, bytes) => (screen += Buffer.from(bytes)) };
  await using _hub = Bun.spawn([executable, "hub", "serve", "--port", "0"], { env: other.env, terminal });
  const [link] = await until(() => /http:\S+\/console\/#sign-in=[\w-]{47}/.exec(screen));
  const headers = { authorization: `Bearer ${tokenIn(link)}` };
  expect((await fetch(new URL("session", link), { method: "POST", headers })).status).toBe(200);
});

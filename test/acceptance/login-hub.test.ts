import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { tokenRoutes, userRoutes } from "../../src/api/routes/users.ts";
import { connect } from "../../src/commands/scope/connect.ts";
import { serveHub } from "../../src/hub/serve.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { InProcess } from "../support/invocation.ts";
import { Machine } from "../support/uip.ts";

/** A hub on another machine, with a token for its user `ada`. */
async function startHub() {
  const host = new InProcess();
  await host.machine.data("login --local");
  const { url, stop } = await serveHub({ host: "127.0.0.1", port: 0, log: host.invocation().log });
  const admin = await connect(host.invocation());
  await admin.send(userRoutes.create, { body: { name: "ada" } });
  const { token } = await admin.send(tokenRoutes.create, { body: { name: "laptop", user: "ada", expiresIn: "2d" } });
  return {
    url,
    token,
    revoke: () => admin.send(tokenRoutes.revoke, { params: { name: "laptop" }, query: { user: "ada" } }),
    [Symbol.asyncDispose]: () => stop().then(() => host[Symbol.asyncDispose]()),
  };
}

test("login --local creates the hub once, and logout leaves its data", async () => {
  await using machine = new Machine();
  const first = await machine.data("login --local");
  expect(first).toMatchObject({ Target: "hub", Organization: "local", Tenant: "default", Created: true });
  const admin = await machine.data("user");
  expect(admin).toMatchObject({ Name: "admin", IsAdmin: true });

  await machine.data("logout");
  expect((await machine.run("user")).exitCode).toBe(2);
  expect(existsSync(first.Directory)).toBe(true);
  expect((await machine.data("login --local")).Created).toBe(false);
  expect(await machine.data("user")).toEqual(admin);
});

test("a hub's token needs no organization or tenant, and stops working once revoked", async () => {
  await using hub = await startHub();
  await using machine = new Machine();
  const data = await machine.data(`login --authority ${hub.url}/console --token env.TOKEN`, {
    env: { TOKEN: hub.token },
  });
  expect(data).toMatchObject({
    Target: "hub",
    BaseUrl: hub.url,
    Organization: "local",
    Tenant: "default",
    Identity: "ada",
  });
  expect((Date.parse(data.ExpirationDate) - Date.now()) / 86_400_000).toBeCloseTo(2);
  expect(await machine.data("user")).toMatchObject({ Name: "ada", IsAdmin: false });
  await hub.revoke();
  expect((await machine.run("user")).exitCode).toBe(2);
});

test("the environment can name a hub", async () => {
  await using hub = await startHub();
  await using machine = new Machine();
  const env = { UIPATH_CLI_ENABLE_ENV_AUTH: "true", UIPATH_URL: hub.url, UIPATH_CLI_AUTH_TOKEN: hub.token };
  expect((await machine.data("user", { env })).Name).toBe("ada");
});

test("a hub refuses a wrong token, another tenant and an application", async () => {
  await using hub = await startHub();
  await using machine = new Machine();
  const attempt = async (flags) => (await machine.run(`login --authority ${hub.url} ${flags}`)).envelope.ErrorCode;
  expect(await attempt("--token wrong")).toBe("unauthenticated");
  expect(await attempt(`--token ${hub.token} --tenant other`)).toBe("invalid_argument");
  expect(await attempt("--client-id app --client-secret hush")).toBe("not_supported");
  expect((await machine.data("login status")).Status).toBe("Not logged in");
});

test("a hub that is down or has moved is not taken for a UiPath tenant", async () => {
  await using front = new Tenant();
  await using machine = new Machine();
  front.intercept = () => new Response("<title>Hub is down</title>", { status: 503, headers: { "retry-after": "0" } });
  expect((await machine.run(front.login)).envelope.Message).toBe("HTTP 503: Hub is down");
  front.intercept = ({ path }) => Response.redirect(`https://hub.test${path}`, 301);
  expect((await machine.run(front.login)).envelope.Message).toBe(`${front.origin} redirects to https://hub.test.`);
  expect(front.requests.some(({ headers }) => headers.has("authorization"))).toBe(false);
});

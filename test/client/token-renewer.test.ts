import { afterEach, beforeEach, expect, test } from "bun:test";
import { folderRoutes } from "../../src/api/routes/folders.ts";
import { requestToken } from "../../src/client/identity.ts";
import { changeLogin, readLogin, saveLocalLogin, setDefaultFolder } from "../../src/client/logins.ts";
import { connect } from "../../src/commands/scope/connect.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { failureOf, InProcess } from "../support/invocation.ts";

let here: InProcess;
let tenant: Tenant;

const logIn = () =>
  here.machine.data(
    `login --authority ${tenant.baseUrl} --client-id ${tenant.application.id} --client-secret ${tenant.application.secret}`,
  );
const call = (client) => client.send(folderRoutes.list, {});
const renewals = () => tenant.identity.grants.length - 1;

const leave = (minutes) =>
  changeLogin("default", (login: any) => ({
    ...login,
    token: { ...login.token, issuedAt: Date.now() - 3_600_000, expiresAt: Date.now() + minutes * 60_000 },
  }));

beforeEach(async () => {
  here = new InProcess();
  tenant = await Tenant.withIdentity();
  await logIn();
});

afterEach(async () => {
  await tenant[Symbol.asyncDispose]();
  await here[Symbol.asyncDispose]();
});

test.each([
  [11, undefined, 0],
  [9, undefined, 1],
  [20, 30, 1],
  [5, 2, 0],
  [-1, 0, 1],
])("with %d minutes left and --login-validity %p, a token is renewed %d times", async (minutes, validity, times) => {
  await leave(minutes);
  const client = await connect(here.invocation({ "login-validity": validity }));
  await Promise.all([call(client), call(client), call(client)]);
  expect(renewals()).toBe(times);
});

test("a token that lives under ten minutes is not renewed for every request", async () => {
  tenant.identity.settings.accessTokenSeconds = 300;
  await leave(1);
  const client = await connect(here.invocation());
  for (let count = 0; count < 3; count++) await call(client);
  expect(renewals()).toBe(1);
});

test("a refused token is replaced once, and the request sent again", async () => {
  const client = await connect(here.invocation());
  tenant.identity.revokeAccessTokens();
  await Promise.all([call(client), call(client)]);
  expect(renewals()).toBe(1);
  tenant.intercept = ({ path }) =>
    path.startsWith("/orchestrator_") ? new Response(null, { status: 401 }) : undefined;
  expect((await failureOf(call(client))).code).toBe("unauthenticated");
  expect(renewals()).toBe(2);
});

test("a token that still works is used, with one warning, while the identity server is down", async () => {
  await leave(5);
  tenant.intercept = ({ path }) => (path.startsWith("/identity_") ? new Response(null, { status: 500 }) : undefined);
  const client = await connect(here.invocation());
  await Promise.all([call(client), call(client)]);
  await call(client);
  expect(here.warnings).toEqual([expect.stringContaining("HTTP 500")]);
});

test("a running command never takes over a token that is meant for another server", async () => {
  await using other = new Tenant();
  await leave(-1);
  const client = await connect(here.invocation());
  await here.machine.data(other.login);
  expect((await failureOf(call(client))).message).toBe("The login was replaced while this command ran.");
});

test("the default folder outlives a renewal and a new login to the same tenant, but not one elsewhere", async () => {
  await leave(-1);
  const client = await connect(here.invocation());
  await setDefaultFolder("default", "Shared");
  await call(client);
  await logIn();
  expect(readLogin("default")?.folder).toBe("Shared");
  expect((await saveLocalLogin("default")).folder).toBeUndefined();
});

test("a login renews from the form that the first release stored", async () => {
  const { id, secret } = tenant.application;
  const renewal = { grant_type: "client_credentials", client_id: id, scope: "OR.Default", client_secret: secret };
  expect(readLogin("default")).toHaveProperty("renewal", renewal);
  await leave(-1);
  await call(await connect(here.invocation()));
  expect(renewals()).toBe(1);
});

test("a blank client id is refused", async () => {
  const form = { grant_type: "client_credentials", client_id: "" };
  const renewal = (async () => requestToken(tenant.origin, form, here.invocation()))();
  expect((await failureOf(renewal)).message).toBe("--client-id is empty.");
});

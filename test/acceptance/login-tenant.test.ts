import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { browse } from "../fixtures/oauth-server.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { Machine } from "../support/uip.ts";

const browserLogin = (tenant) =>
  `login --authority ${tenant.origin} --client-id ${tenant.browserClientId} --redirect-uri http://127.0.0.1:0/oidc/login`;

const applicationLogin = (tenant) =>
  `login --authority ${tenant.origin}/identity_ --organization acme --tenant DefaultTenant --client-id ${tenant.application.id} --client-secret env.SECRET`;

/** Starts a browser sign-in, and returns the address that it prints. */
async function startSignIn(machine, command, options?) {
  const child = machine.spawn(command, options);
  let printed = "";
  for await (const chunk of child.stderr.values({ preventCancel: true })) {
    printed += Buffer.from(chunk);
    if (/^http\S+\n/m.test(printed)) break;
  }
  const finished = async () => ({ envelope: await child.stdout.json(), exitCode: await child.exited });
  return { child, url: /^http\S+/m.exec(printed)![0], finished };
}

async function signIn(machine, tenant, flags = "") {
  const { url, finished } = await startSignIn(machine, `${browserLogin(tenant)} --no-browser ${flags}`);
  await browse(url);
  return finished();
}

/** Moves the saved token to the end of its life. */
async function age(machine, secondsLeft) {
  const path = join(machine.home, "logins/default.json");
  const login = await Bun.file(path).json();
  Object.assign(login.token, { issuedAt: Date.now() - 3_600_000, expiresAt: Date.now() + secondsLeft * 1000 });
  await Bun.write(path, JSON.stringify(login));
}

const refreshes = (tenant) => tenant.identity.grants.filter((grant) => grant === "refresh_token").length;

describe("with no login", () => {
  test("a command that needs one lists the ways, while status and logout succeed", async () => {
    await using machine = new Machine();
    const { exitCode, envelope } = await machine.run("user");
    expect(exitCode).toBe(2);
    expect(envelope).toMatchObject({ Result: "AuthenticationError", Message: "Not logged in." });
    for (const way of ["--local", "--token", "--client-secret", "UIPATH_CLI_ENABLE_ENV_AUTH"])
      expect(envelope.Instructions).toContain(way);
    expect((await machine.data("login status")).Status).toBe("Not logged in");
    expect((await machine.data("login which")).CredentialSource).toBe("None");
    expect((await machine.data("logout")).Message).toBe("Already logged out.");
  });

  test.each([
    ["login", "Say how to log in"],
    ["login --local --tenant x", "--local cannot be combined with --tenant."],
    ["login --token t --no-browser", "--token cannot be combined with --no-browser."],
    [
      "login --client-id a --client-secret b --client-assertion c",
      "--client-secret cannot be combined with --client-assertion.",
    ],
    ["login --client-secret b", "--client-id"],
    ["login --token env.UNSET", "--token names the variable UNSET, which is not set."],
    ["login --token '\"two words\"'", "--token holds a space"],
    ["login --token t --authority ftp://127.0.0.1", "--authority must be an http or https URL"],
    ["login --local --profile ../out", "../out"],
  ])("%s is refused before anything is sent", async (command, message) => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    const { exitCode, envelope } = await machine.run(command, { env: { UIPATH_URL: tenant.origin } });
    expect([exitCode, envelope.Message]).toEqual([3, expect.stringContaining(message)]);
    expect(tenant.requests).toEqual([]);
  });
});

describe("a personal access token", () => {
  test("is saved for its owner alone, shown nowhere, and removed by logout", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    const command = `login --authority ${tenant.origin} --organization acme -t DefaultTenant --token env.PAT --log-level debug`;
    const login = await machine.run(command, { env: { PAT: `${tenant.personalToken}\r\n` } });
    expect(login.envelope.Data).toMatchObject({
      Status: "Logged in",
      Target: "uipath",
      Organization: "acme",
      Tenant: "DefaultTenant",
    });
    const [status, which] = [await machine.run("login status"), await machine.run("login which")];
    expect(JSON.stringify([login, status, which])).not.toContain(tenant.personalToken);
    expect(tenant.requests[0].headers.has("authorization")).toBe(false);

    const path = which.envelope.Data.Path;
    expect(statSync(machine.home).mode & 0o777).toBe(0o700);
    for (const file of readdirSync(join(machine.home, "logins")))
      expect(statSync(join(machine.home, "logins", file)).mode & 0o777).toBe(0o600);
    expect((await machine.data("logout")).Message).toContain(path);
    expect(existsSync(path)).toBe(false);
  });

  test("may come on stdin, with a URL copied from the browser", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    const command = `login --authority ${tenant.baseUrl}/orchestrator_/?tid=1 --token -`;
    const savedByPowerShell = Buffer.from(`\uFEFFBearer ${tenant.personalToken}\r\n`, "utf16le");
    const data = await machine.data(command, { stdin: savedByPowerShell });
    expect(data).toMatchObject({ BaseUrl: tenant.origin, Organization: "acme", Tenant: "DefaultTenant" });
  });

  test("a wrong token, a wrong tenant or none leaves the old login in place", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    await machine.data(tenant.login);
    const saved = () => readFileSync(join(machine.home, "logins/default.json"), "utf8");
    const before = saved();
    expect((await machine.run(`login --authority ${tenant.baseUrl} --token rt_WRONG`)).exitCode).toBe(2);
    expect((await machine.run(`${tenant.login} --tenant Nope`)).envelope.Message).toEndWith(
      "has no tenant 'acme/Nope'.",
    );
    expect((await machine.run(`login --authority ${tenant.origin} --token t`)).envelope.Reason).toBe("MissingInput");
    expect(saved()).toBe(before);
  });
});

describe("an external application", () => {
  test("logs in with its secret, and gets a new token once the old one has expired", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    const data = await machine.data(applicationLogin(tenant), { env: { SECRET: tenant.application.secret } });
    expect(data).toMatchObject({ Identity: "robot-app", IdentityType: "Application", AuthFlow: "ClientCredentials" });
    await age(machine, -1);
    expect((await machine.data("user")).UserId).toBe("robot-app");
    expect(tenant.identity.grants).toEqual(["client_credentials", "client_credentials"]);
  });

  test("is told which of its secret and its scope is wrong", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    const secret = await machine.run(applicationLogin(tenant), { env: { SECRET: "not-the-s3cret" } });
    expect([secret.exitCode, secret.envelope.Context.ErrorCode]).toEqual([2, "invalid_client"]);
    expect(secret.stdout + secret.stderr).not.toContain("s3cret");
    const scope = await machine.run(`${applicationLogin(tenant)} --scope OR.Assets`, {
      env: { SECRET: tenant.application.secret },
    });
    expect(scope.envelope.Instructions).toContain("--scope");
  });

  test("logs in with an assertion, which cannot renew the login", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    const command = `login --authority ${tenant.baseUrl} --client-id ${tenant.federatedClientId} --client-assertion env.JWT`;
    expect((await machine.data(command, { env: { JWT: tenant.assertion() } })).Identity).toBe("ci-app");
    await age(machine, -1);
    expect((await machine.data("login status")).Status).toBe("Expired");
    expect(await machine.run("user")).toMatchObject({ exitCode: 2, envelope: { Message: "The login has expired." } });
  });

  test("switches tenant although the portal will not list them", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    tenant.tenants.push({ id: crypto.randomUUID(), name: "Production" });
    await machine.data(applicationLogin(tenant), { env: { SECRET: tenant.application.secret } });
    expect((await machine.run("login tenant set Nope")).envelope.ErrorCode).toBe("not_found");
    expect((await machine.data("login tenant set Production")).Tenant).toBe("Production");
  });
});

describe("a browser sign-in", () => {
  test("opens the browser, ignores a stray redirect, and finds the organization and its only tenant", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    const BROWSER = await machine.write("browser", '#!/bin/sh\necho "$1" > "$HOME/opened"\n');
    chmodSync(BROWSER, 0o700);
    const { url, finished } = await startSignIn(machine, browserLogin(tenant), { env: { BROWSER } });
    const redirectUri = new URL(url).searchParams.get("redirect_uri");
    expect((await browse(`${redirectUri}?code=stray&state=other`)).status).toBe(400);
    expect(await (await browse(url)).text()).toContain("You can close this tab");
    expect((await finished()).envelope.Data).toMatchObject({
      Organization: "acme",
      Tenant: "DefaultTenant",
      TenantId: tenant.tenants[0].id,
      Identity: "ada@acme.test",
    });
    expect(await machine.data("user")).toMatchObject({ UserId: "ada", Name: "Ada Lovelace", Email: "ada@acme.test" });
    expect(readFileSync(join(machine.directory, "opened"), "utf8")).toBe(`${url}\n`);
  });

  test("does not share its port with another sign-in", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    const { url } = await startSignIn(machine, browserLogin(tenant));
    const taken = new URL(url).searchParams.get("redirect_uri");
    const { envelope } = await machine.run(
      `login --authority ${tenant.origin} --client-id app --redirect-uri ${taken}`,
    );
    expect(envelope.Message).toStartWith("Cannot listen on 127.0.0.1:");
  });

  test("leaves the choice among several tenants to the user", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    tenant.tenants.push({ id: crypto.randomUUID(), name: "Production" });
    const { envelope } = await signIn(machine, tenant);
    expect([envelope.Data.Tenant, envelope.Instructions]).toEqual([
      undefined,
      expect.stringContaining("login tenant set"),
    ]);
    expect((await machine.data("login tenant list")).map((row) => row.TenantName)).toEqual([
      "DefaultTenant",
      "Production",
    ]);
    expect((await machine.run("login tenant set production")).envelope.Message).toEndWith("Did you mean 'Production'?");
    await machine.data("login tenant set Production");
    expect(await machine.data("login status")).toMatchObject({ Tenant: "Production", TenantId: tenant.tenants[1].id });
  });

  test("saves nothing when the user declines, picks another organization or interrupts it", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    expect((await signIn(machine, tenant, "--organization other")).envelope.Message).toBe(
      "You signed in to 'acme', not to 'other'.",
    );
    tenant.identity.settings.account = undefined;
    expect(await signIn(machine, tenant)).toMatchObject({
      exitCode: 2,
      envelope: { Message: expect.stringContaining("access_denied") },
    });
    const { child } = await startSignIn(machine, browserLogin(tenant));
    child.kill("SIGINT");
    expect(await child.exited).toBe(130);
    expect((await machine.data("login status")).Status).toBe("Not logged in");
  });
});

describe("a rotating refresh token", () => {
  test("is used once when 20 commands need a new access token together", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    await signIn(machine, tenant);
    await age(machine, -1);
    tenant.intercept = async ({ path }) => void (path.endsWith("/token") && (await Bun.sleep(500)));
    const runs = await Promise.all(Array.from({ length: 20 }, () => machine.run("login tenant list")));
    expect(runs.map(({ exitCode }) => exitCode)).toEqual(Array(20).fill(0));
    expect(refreshes(tenant)).toBe(1);
    await machine.data("login refresh");
    expect(refreshes(tenant)).toBe(2);
  });

  test("is not held up by a command that was killed while renewing", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    await signIn(machine, tenant);
    const doomed = machine.spawn("login refresh");
    tenant.intercept = async () => {
      tenant.intercept = undefined;
      doomed.kill("SIGKILL");
      await doomed.exited;
      return new Response(null, { status: 500 });
    };
    await doomed.exited;
    expect((await machine.data("login refresh")).Status).toBe("Logged in");
  });

  test("is saved even if the command is interrupted while renewing", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    await signIn(machine, tenant);
    const interrupted = machine.spawn("login refresh");
    tenant.intercept = async () => {
      tenant.intercept = undefined;
      interrupted.kill("SIGINT");
      await Bun.sleep(200);
    };
    await interrupted.exited;
    await machine.data("login refresh");
    expect(refreshes(tenant)).toBe(2);
  });

  test("is spent only when --login-validity asks for more time than is left", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    await signIn(machine, tenant);
    expect((await machine.data("login refresh --login-validity 30")).AccessToken).toBeUndefined();
    expect(refreshes(tenant)).toBe(0);
    const { AccessToken } = await machine.data("login refresh --login-validity 90 --include-token");
    expect([refreshes(tenant), tenant.identity.verify(AccessToken).sub]).toEqual([1, "ada"]);
  });

  test("outlives an outage, and once revoked asks for a new login", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    await signIn(machine, tenant);
    tenant.intercept = () => new Response("<h1>Down</h1>", { status: 503 });
    expect(await machine.run("login refresh")).toMatchObject({ exitCode: 1, envelope: { Retry: "RetryLater" } });
    tenant.intercept = undefined;
    await machine.data("login refresh");
    await tenant.identity.revokeGrants();
    expect(await machine.run("login refresh")).toMatchObject({
      exitCode: 2,
      envelope: { Instructions: "Log in again with 'uip login'." },
    });
  });
});

describe("profiles", () => {
  test("keep logins apart, with no fallback from one to another", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    await machine.data(tenant.login);
    await machine.data(`${tenant.login} --profile staging`);
    expect((await machine.run("user --profile other")).envelope.Message).toBe(
      "Not logged in with the profile 'other'.",
    );
    expect((await machine.data("login profiles list")).map((row) => row.Profile)).toEqual(["default", "staging"]);
    expect((await machine.run("login profiles delete staging")).envelope.ErrorCode).toBe("confirmation_required");
    expect((await machine.run("login profiles delete stagin -y")).envelope.Message).toEndWith(
      "Did you mean 'staging'?",
    );
    expect(await machine.data("login profiles delete staging -y")).toEqual({ Deleted: ["staging"] });
    expect(await machine.data("login profiles delete --all -y")).toEqual({ Deleted: ["default"] });
  });

  test("a damaged login is named, and replaced by logging in", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    const path = await machine.write(".uip/logins/default.json", '{"method": "tok');
    expect((await machine.run("user")).envelope).toMatchObject({
      Result: "ConfigError",
      Message: expect.stringContaining(path),
    });
    expect(await machine.data("login profiles list")).toEqual([{ Profile: "default", Status: "Damaged" }]);
    expect((await machine.data(tenant.login)).Status).toBe("Logged in");
  });
});

describe("the environment", () => {
  test("supplies a login that is never written, unless a profile is named", async () => {
    await using tenant = new Tenant();
    await using machine = new Machine();
    Object.assign(machine.env, {
      UIPATH_CLI_ENABLE_ENV_AUTH: "true",
      UIPATH_CLI_AUTH_TOKEN: tenant.personalToken,
      UIPATH_CLI_ORGANIZATION_NAME: "acme",
      UIPATH_CLI_TENANT_NAME: "DefaultTenant",
    });
    expect(await machine.run("login tenant list")).toMatchObject({
      exitCode: 2,
      envelope: { Message: expect.stringContaining("UIPATH_URL is not set") },
    });
    machine.env.UIPATH_URL = tenant.origin;
    expect(await machine.data("login status")).toMatchObject({ CredentialSource: "Environment", Target: "uipath" });
    expect(await machine.data("login tenant list")).toHaveLength(1);
    expect((await machine.data("login status --profile other")).Status).toBe("Not logged in");
    expect(existsSync(machine.home)).toBe(false);
  });

  test("needs no URL beside a token that names its issuer", async () => {
    await using tenant = await Tenant.withIdentity();
    await using machine = new Machine();
    await signIn(machine, tenant);
    const { AccessToken } = await machine.data("login refresh --include-token");
    const env = {
      UIPATH_CLI_ENABLE_ENV_AUTH: "true",
      UIPATH_CLI_AUTH_TOKEN: AccessToken,
      UIPATH_CLI_ORGANIZATION_NAME: "acme",
      UIPATH_CLI_TENANT_NAME: "DefaultTenant",
    };
    expect(await machine.data("login status", { env })).toMatchObject({
      CredentialSource: "Environment",
      BaseUrl: tenant.origin,
    });
  });
});

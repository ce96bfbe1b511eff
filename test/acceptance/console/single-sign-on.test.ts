import { afterAll, beforeAll, expect, test } from "bun:test";
import { ssoClient, startOpenIdProvider } from "../../fixtures/openid-provider.ts";
import { dialog, field, follow, inBrowser, press, sees, signInLink, violations } from "../../support/browser.ts";
import { Machine } from "../../support/uip.ts";

inBrowser("single sign-on", (open) => {
  const resources = new AsyncDisposableStack();
  let admin: Machine;
  let url: string;
  let provider: Awaited<ReturnType<typeof startOpenIdProvider>>;
  const button = () => `Sign in with ${new URL(provider.issuer).host}`;

  beforeAll(async () => {
    admin = resources.use(await Machine.withHub());
    ({ url } = await admin.serve());
    provider = resources.use(await startOpenIdProvider((await admin.data("hub sso get")).redirectUri));
    provider.accounts.ada = { email: "ada@example.com", email_verified: true, groups: ["devs"] };
    provider.accounts.eve = { email: "eve@example.org", email_verified: true };
  });
  afterAll(() => resources.disposeAsync());

  test("an admin sets it up in the console, makes a group, and finds both in the audit log", async () => {
    const page = await open(await signInLink(admin));
    await follow(page, "Single sign-on");
    await press(page, "Set it up");
    const form = dialog(page, "Single sign-on");
    await sees(form, `${url}/sso/callback`);
    await field(form, "Issuer").fill(`${provider.issuer}/wrong`);
    await field(form, "Client ID").fill(ssoClient.clientId);
    await field(form, "Client secret").fill(ssoClient.clientSecret);
    await field(form, "Allowed domains").fill("example.com");
    await press(form, "Save");
    await sees(form, "holds no OpenID Connect metadata");
    await field(form, "Issuer").fill(provider.issuer);
    await press(form, "Save");
    await sees(page, "Saved single sign-on");

    // Someone else's change, made while the form is open, holds.
    await press(page, "Edit");
    await field(form, "Allowed domains").fill("example.com, example.net");
    const client = `--client-id ${ssoClient.clientId} --client-secret env.SECRET`;
    const env = { SECRET: ssoClient.clientSecret };
    await admin.data(`hub sso set --issuer ${provider.issuer} ${client} --allow-domain example.com --scope email`, {
      env,
    });
    await press(form, "Save");
    await form.waitFor({ state: "detached" });
    expect(await admin.data("hub sso get")).toMatchObject({
      allowedDomains: ["example.com", "example.net"],
      scope: "email",
    });

    await follow(page, "Groups");
    await press(page, "Add group");
    await field(page, "Name").fill("devs");
    await press(dialog(page, "Add group"), "Add");
    await field(dialog(page, "devs"), "Shared").selectOption("editor");
    await dialog(page, "devs").getByRole("checkbox", { name: "admin", exact: true }).check();
    expect(await violations(page)).toEqual([]);
    await press(page, "Save");
    await sees(page, "1 member");

    await follow(page, "Audit");
    await sees(page, "sso.set");
    await field(page, "Action").fill("group");
    await sees(page, "3 events");
    expect(await violations(page)).toEqual([]);
  });

  test("a new person comes back to where they were going, with their group's role; an outsider is told why not", async () => {
    const page = await open(`${url}/console/#/assets?q=a%26b`);
    await press(page, button());
    await follow(page, "ada");
    await page.getByRole("heading", { name: "Assets" }).waitFor();
    expect(page.url()).toContain("#/assets?q=a%26b");
    expect(page.url()).not.toContain("code");
    await sees(page, "ada@example.com");

    const outsider = await open(url);
    await press(outsider, button());
    await follow(outsider, "eve");
    await sees(outsider, "eve@example.org is not in a domain that this hub lets in.");
    expect(await violations(outsider)).toEqual([]);
  });

  test("a terminal and an MCP client sign in through it, and both lose access once the person is disabled", async () => {
    const laptop = resources.use(new Machine());
    const login = laptop.spawn(`login --authority ${url} --no-browser`);
    let told = "";
    for await (const chunk of login.stderr.values({ preventCancel: true })) {
      told += Buffer.from(chunk);
      if (/http\S+\n/.test(told)) break;
    }
    const page = await open(/http\S+/.exec(told)![0]);
    await follow(page, "ada");
    await sees(page, "only if you have just run 'uip login' yourself");
    expect((await fetch(page.url())).headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
    expect(login.exitCode).toBeNull();
    await follow(page, "Allow");
    await sees(page, "go back to the terminal");
    expect(await login.exited).toBe(0);
    const { mcpUrl } = await laptop.data("agenthub mcp create uipath --name helper --folder-path Shared");
    const [row] = (await admin.data("hub audit list --user ada@example.com --folder-path Shared --since 1h")).items;
    expect(row).toMatchObject({ action: "server.create", target: "helper", token: expect.stringMatching(/^login-/) });

    using client = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("Back at the client") });
    const post = async (path: string, body: BodyInit) => (await fetch(url + path, { method: "POST", body })).json();
    const redirect_uri = `${client.url}callback`;
    const metadata = { client_name: "Agent", redirect_uris: [redirect_uri], token_endpoint_auth_method: "none" };
    const { client_id } = await post("/oauth/register", JSON.stringify(metadata));
    const code_verifier = "v".repeat(43);
    const pkce = { code_challenge: Bun.SHA256.hash(code_verifier, "base64url"), code_challenge_method: "S256" };
    const request = { client_id, redirect_uri, resource: mcpUrl };
    await page.goto(`${url}/oauth/authorize?${new URLSearchParams({ ...request, ...pkce, response_type: "code" })}`);
    await press(page, button());
    await follow(page, "ada");
    await press(page, "Allow");
    await sees(page, "Back at the client");
    const code = new URL(page.url()).searchParams.get("code")!;
    const tokens = await post(
      "/oauth/token",
      new URLSearchParams({ ...request, code, code_verifier, grant_type: "authorization_code" }),
    );
    const status = async () =>
      (await fetch(mcpUrl, { headers: { authorization: `Bearer ${tokens.access_token}` } })).status;
    expect(await status()).not.toBe(401);

    delete provider.accounts.ada;
    // Saving the settings makes everyone's check due.
    const env = { SECRET: ssoClient.clientSecret };
    await admin.data(
      `hub sso set --issuer ${provider.issuer} --client-id hub --client-secret env.SECRET --allow-domain example.com`,
      { env },
    );
    await admin.until("hub audit list --action user.suspend", ({ count }) => count === 1);
    expect((await laptop.run("or folders list")).envelope.Message).toContain("has not confirmed ada@example.com");
    expect(await status()).toBe(401);
    const refresh = new URLSearchParams({
      client_id,
      grant_type: "refresh_token",
      refresh_token: tokens.refresh_token,
    });
    expect((await post("/oauth/token", refresh)).error).toBe("invalid_grant");

    expect((await admin.run("hub sso clear")).envelope.Message).toContain("ada@example.com's membership of 'devs'");
    await admin.data("hub sso clear --yes");
    expect((await laptop.run(`login --authority ${url}`)).envelope.Message).toBe("This hub has no single sign-on.");
  });
});

import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import * as sdk2 from "@modelcontextprotocol/client";
import { auth } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Page } from "playwright-core";
import { dialog, field, follow, inBrowser, press, sees, signInLink, violations } from "../../support/browser.ts";
import { echoServer } from "../../support/cluster.ts";
import { RawOAuthClient } from "../../support/oauth-client.ts";
import { reservePort } from "../../support/ports.ts";
import { restClient } from "../../support/rest.ts";
import { routeTable as routes } from "../../support/routes.ts";
import { Machine } from "../../support/uip.ts";

const resources = new AsyncDisposableStack();
afterAll(() => resources.disposeAsync());

const machine = resources.use(await Machine.withHub());
const [key, cert] = [join(machine.directory, "key.pem"), join(machine.directory, "cert.pem")];
await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=publisher \
  -addext subjectAltName=IP:127.0.0.1 -keyout ${key} -out ${cert}`.quiet();

/** Serves client ID metadata documents. The last part of the path says what is wrong with one. */
const fetched: string[] = [];
const publisher = resources.use(
  Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls: { key: Bun.file(key), cert: Bun.file(cert) },
    fetch({ url }) {
      fetched.push(url);
      if (url.endsWith("moved")) return Response.redirect(new URL("/good", url).href);
      return Response.json({
        client_id: url.endsWith("borrowed") ? new URL("/good", url).href : url,
        client_name: "Published",
        redirect_uris: ["http://localhost/callback"],
        grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
        token_endpoint_auth_method: "private_key_jwt",
        padding: url.endsWith("long") ? " ".repeat(20_000) : undefined,
      });
    },
  }),
).url;
const callback = `${resources.use(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("Back") })).url}callback`;

const { url: hub } = await machine.serve("", { env: { NODE_EXTRA_CA_CERTS: cert } });
const { token } = await machine.data("hub token create tests");
const rest = restClient(hub, token);
const { mcpUrl } = await machine.data([
  "agenthub",
  "mcp",
  "create",
  "command",
  "--name=echo",
  "--command",
  echoServer[0],
  "--arg",
  echoServer[1],
]);
const trustHosts = (editorHosts: string[]) => rest.data(routes.hub.changeSettings, { body: { editorHosts } });

test("a metadata document is fetched only for a user, under the address rules, and must be the client's own", async () => {
  const client = (name: string) => new RawOAuthClient(hub, publisher + name);
  await trustHosts([]);
  expect((await client("good").authorize({ resource: mcpUrl })).status).toBe(302);
  await expect(client("good").code(token, mcpUrl)).rejects.toThrow(/private/);
  expect(fetched).toEqual([]);
  await trustHosts(["127.0.0.1"]);
  for (const [name, words] of Object.entries({ borrowed: "another client_id", moved: "HTTP 302", long: "larger than" }))
    await expect(client(name).code(token, mcpUrl)).rejects.toThrow(words);
  const elsewhere = new RawOAuthClient(hub, `${publisher}good`, "https://elsewhere.example/callback");
  await expect(elsewhere.code(token, mcpUrl)).rejects.toThrow("redirect_uri");
});

/** What an app gives the SDK: somewhere to keep things, and a way to open the browser. */
function memoryProvider(clientMetadataUrl?: string) {
  const kept: Record<string, any> = {};
  const keep = (name: string) => (value: unknown) => void Object.assign(kept, { [name]: value });
  return {
    kept,
    clientMetadataUrl,
    redirectUrl: callback,
    clientMetadata: { client_name: "Registered", redirect_uris: [callback] },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("opened"),
  };
}

const info = { name: "tests", version: "1" };
const lines = {
  "1.x": {
    client: () => new Client(info),
    transport: (authProvider: any) => new StreamableHTTPClientTransport(new URL(mcpUrl), { authProvider }),
    finish: (provider: any, back: URLSearchParams) =>
      auth(provider, { serverUrl: mcpUrl, authorizationCode: back.get("code")! }),
  },
  "2.x": {
    client: () => new sdk2.Client(info, { versionNegotiation: { mode: "auto" } }),
    transport: (authProvider: any) => new sdk2.StreamableHTTPClientTransport(new URL(mcpUrl), { authProvider }),
    finish: (provider: any, back: URLSearchParams): Promise<void> => lines["2.x"].transport(provider).finishAuth(back),
  },
};

async function answer(page: Page, button: string, back = callback) {
  await press(page, button);
  await page.waitForURL(`${back}?*`);
  return new URL(page.url()).searchParams;
}

async function signIn(page: Page, credential = token) {
  await field(page, "Token").fill(credential);
  await press(page, "Sign in");
}

inBrowser("signing in to an MCP URL", (open) => {
  for (const [version, line] of Object.entries(lines)) {
    test.each(["Registered", "Published"])(
      `SDK ${version}, as a %s client, goes from the URL to a call, and refreshes`,
      async (name) => {
        await trustHosts(["127.0.0.1"]);
        const provider = memoryProvider(name === "Published" ? `${publisher}good` : undefined);
        const { kept } = provider;
        await expect(line.client().connect(line.transport(provider) as any)).rejects.toThrow();

        const page = await open(kept.opened.href);
        await signIn(page);
        for (const text of [`Allow ${name} to act for you?`, "echo in Shared", mcpUrl, callback])
          await sees(page, text);
        await sees(page, name === "Published" ? publisher.host : "Any client can take this name");
        await line.finish(provider, await answer(page, "Allow"));

        const client = line.client();
        await client.connect(line.transport(provider) as any);
        const echo = async () => (await client.callTool({ name: "echo", arguments: { text: "hi" } })).structuredContent;
        const first: any = await echo();
        expect(first.text).toBe("hi");
        const { refresh_token } = kept.tokens;
        kept.tokens.access_token = "uipa_stale";
        expect(await echo()).toEqual(first);
        expect(kept.tokens.refresh_token).not.toBe(refresh_token);
        await client.close();
      },
    );
  }

  test("the page goes on after a sign-in in another tab, asks which server, and can deny", async () => {
    await machine.data("agenthub mcp create uipath --name second");
    const client = await RawOAuthClient.register(hub, { client_name: "<b>Old</b>", redirect_uris: [callback] });
    const page = await open(`${hub}/oauth/authorize?${client.request({ state: "s" })}`);
    await sees(page, "Sign in to the console");
    await (await page.context().newPage()).goto(await signInLink(machine));
    await sees(page, "Allow b Old b to act for you?");
    expect(await page.getByRole("button", { name: "Allow" }).isDisabled()).toBeTrue();
    await field(page, "Server").selectOption({ label: "echo in Shared" });
    await sees(page, mcpUrl);
    expect(await violations(page)).toEqual([]);
    expect(Object.fromEntries(await answer(page, "Deny"))).toEqual({ error: "access_denied", state: "s", iss: hub });
  });

  test("someone with no role is told so, and is offered nothing to allow", async () => {
    await rest.data(routes.users.create, { body: { name: "new" } });
    const own = await rest.data(routes.tokens.create, { body: { name: "own", user: "new" } });
    const page = await open(
      `${hub}/oauth/authorize?${(await RawOAuthClient.register(hub)).request({ resource: mcpUrl })}`,
    );
    await signIn(page, own.token);
    await sees(page, "new needs the user role");
    expect(await page.getByRole("button", { name: "Allow" }).count()).toBe(0);
    await press(page, "Sign out");
    await signIn(page);
    await sees(page, "Allow Raw to act for you?");
  });

  test("the console lists and revokes a client, and makes a token for one server", async () => {
    const client = await RawOAuthClient.register(hub, { client_name: "Desk" });
    const { refresh_token } = await client.signIn(token, mcpUrl);
    const page = await open(await signInLink(machine));
    await follow(page, "Clients");
    await sees(page.getByRole("row", { name: /Desk/ }), "echo in Shared");
    expect(await violations(page)).toEqual([]);
    await press(page, "Remove Desk");
    await press(dialog(page, "Remove Desk?"), "Remove");
    await sees(page, "Removed Desk");
    expect((await client.refresh(refresh_token)).error).toBe("invalid_grant");

    await follow(page, "Tokens");
    await press(page, "Add token");
    const form = dialog(page, "Add token");
    await form.getByLabel("Name").fill("narrow");
    await form.getByLabel(/^User/).selectOption("admin");
    await field(form, "Good for").selectOption({ label: "Only echo in Shared" });
    await press(form, "Add");
    await sees(dialog(page, "New token"), "echo in Shared");
  });

  // The suite's callback listens on loopback alone.
  test("the conformance suite's authorization scenarios pass", async () => {
    const port = reservePort();
    const back = `http://127.0.0.1:${port}/callback`;
    const { id } = await RawOAuthClient.register(hub, { redirect_uris: [back] });
    const suite = join(import.meta.dir, "../../../node_modules/conformance-2026/dist/index.js");
    const flags = ["--url", hub, "--client-id", id, "--resource", mcpUrl, "--port", String(port)];
    await using child = Bun.spawn([process.execPath, suite, "authorization", ...flags], {
      cwd: machine.directory,
      env: {},
    });
    let [report, isOpened] = ["", false];
    for await (const chunk of child.stdout) {
      report += Bun.stripANSI(Buffer.from(chunk).toString());
      const link = /(http\S+\/oauth\/authorize\?\S+)\s/.exec(report)?.[1];
      if (!link || isOpened) continue;
      isOpened = true;
      const page = await open(link);
      await signIn(page);
      await press(page, "Allow");
    }
    expect(report).toMatch(/✓ authorization-server-metadata-endpoint: 2 passed/);
    expect(report).toMatch(/✓ authorization-code-grant: [1-9]\d* passed/);
  });
});

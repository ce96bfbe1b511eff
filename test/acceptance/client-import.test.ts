// biome-ignore-all lint/suspicious/noTemplateCurlyInString: clients write their placeholders this way
import { afterEach, beforeEach, expect, test } from "bun:test";
import { join } from "node:path";
import { startGuardedServer } from "../fixtures/guarded-server.ts";
import { browse } from "../fixtures/oauth-server.ts";
import { Tenant } from "../fixtures/tenant.ts";
import { reservePort } from "../support/ports.ts";
import { executable, Machine } from "../support/uip.ts";

const bun = process.execPath;
const everything = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");

let machine: Machine;
beforeEach(async () => {
  machine = await Machine.withHub();
});
afterEach(() => machine[Symbol.asyncDispose]());

async function imported(file: string, config: object, flags = "", env = {}) {
  await machine.write(file, JSON.stringify(config));
  const data = await machine.data(`agenthub mcp import ${file} ${flags}`, { env });
  return data.items ?? data.plan;
}
const outcomes = (items) => items.map(({ slug, name, status }) => `${slug ?? name}: ${status}`);
const assetNames = async () => (await machine.data("or assets list")).map(({ Name }) => Name).sort();
const variablesOf = async (slug) =>
  JSON.parse((await machine.data(`agenthub mcp call ${slug} get-env`)).content[0].text);

test("each server gets its own secret, and a second run changes nothing", async () => {
  const server = (token) => ({ command: bun, args: [everything], env: { API_TOKEN: token, PORT: 80 } });
  const config = { mcpServers: { "Work GitHub": server("one-secret"), gh: server("two-secret") } };

  const plan = await imported("config.json", config, "--dry-run");
  expect(plan.ops.map(({ target }) => target.split("/").at(-1))).toEqual(["Assets", "command", "Assets", "command"]);
  expect(plan.resolved.items[0].assets).toEqual(["work-github.API_TOKEN"]);
  expect(await assetNames()).toEqual([]);

  const items = await imported("config.json", config);
  expect(outcomes(items)).toEqual(["work-github: imported", "gh-mcp: imported"]);
  expect(JSON.stringify([plan, items])).not.toContain("-secret");
  expect(await variablesOf("work-github")).toMatchObject({ API_TOKEN: "one-secret", PORT: "80" });
  expect(await variablesOf("gh-mcp")).toMatchObject({ API_TOKEN: "two-secret" });

  expect(outcomes(await imported("config.json", config))).toEqual(["work-github: unchanged", "gh-mcp: unchanged"]);
  expect(await assetNames()).toEqual(["gh-mcp.API_TOKEN", "work-github.API_TOKEN"]);
});

test("secrets are found in arguments, URLs and JSON, and an asset that is not the server's is left alone", async () => {
  await machine.data("or assets create mixed.api-key theirs --type Text");
  const args = ["--api-key=k1", "--token", "k2", "postgres://me:k3@127.0.0.1/db", "a b", "Authorization:${AUTH}"];
  const env = { HEADERS: '{"Authorization": "Bearer k4"}', AUTH: "Bearer k5" };
  await imported("config.json", { mcpServers: { mixed: { command: bun, args, env } } });

  expect(await machine.data("agenthub mcp get mixed")).toMatchObject({
    arguments: expect.stringContaining(
      '--api-key=%ASSETS/mixed.api-key.2% --token %ASSETS/mixed.token% %ASSETS/mixed.argument% "a b" Authorization:',
    ),
    environmentVariables: '{"HEADERS":"%ASSETS/mixed.HEADERS%","AUTH":"%ASSETS/mixed.AUTH%"}',
  });
  expect(await assetNames()).not.toContain("mixed.argument.2");
  expect((await machine.data("or assets get mixed.api-key")).Value).toBe("theirs");
});

test("VS Code's inputs, envFile and variables are filled in, and one without a value is named", async () => {
  await machine.write("app/.env", '\ufeffFROM_FILE="a b"\r\nREGION=overridden\r\n');
  const env = {
    ACCOUNT: "id-${input:account}",
    REGION: "${input:region}",
    DATA: "${workspaceFolder}${/}${env:STAGE}",
    LEVEL: "${UNSET:-info}",
  };
  const config = {
    inputs: [
      { id: "account", type: "promptString", password: true },
      { id: "region", type: "pickString", default: "eu" },
    ],
    servers: { tools: { type: "stdio", command: bun, args: [everything], envFile: ".env", env, dev: {} } },
  };

  const [unfilled] = await imported("app/.vscode/mcp.json", config);
  expect(unfilled.status).toBe("skipped");
  expect(unfilled.reason).toContain("No value is known for ${input:account}, ${env:STAGE}.");

  const flags = "--set input:account=env.MINE";
  const [filled] = await imported("app/.vscode/mcp.json", config, flags, { MINE: "s3cret", STAGE: "test" });
  expect(filled).toMatchObject({ assets: ["tools.ACCOUNT"], reason: expect.stringContaining(": dev.") });
  const app = join(machine.directory, "app");
  expect((await machine.data("agenthub mcp get tools")).cwd).toBe(app);
  expect(await variablesOf("tools")).toMatchObject({
    ACCOUNT: "id-s3cret",
    REGION: "eu",
    DATA: `${app}/test`,
    LEVEL: "info",
    FROM_FILE: "a b",
  });
});

test("Claude Code's projects may each have a server of the same name", async () => {
  const [shop, blog] = ["shop", "blog"].map((name) => join(machine.directory, name));
  await Promise.all([machine.write("shop/file", ""), machine.write("blog/file", "")]);
  const files = { command: bun, args: ["server.js"] };
  const config = {
    projects: {
      [shop]: { mcpServers: { files } },
      [blog]: { mcpServers: { files, off: files }, disabledMcpServers: ["off"] },
    },
  };
  expect(outcomes(await imported(".claude.json", config))).toEqual([
    "files: imported",
    "files-blog: imported",
    "off: skipped",
  ]);
  expect((await machine.data("agenthub mcp get files-blog")).cwd).toBe(blog);
  expect(outcomes(await imported(".claude.json", config, "--only files"))).toEqual([
    "files: unchanged",
    "files-blog: unchanged",
  ]);
});

test("a remote server gets its header, and one that wants OAuth gets the command to sign in", async () => {
  using upstream = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.headers.get("authorization") !== "Bearer right") return new Response(null, { status: 401 });
      const { id, method } = request.method === "POST" ? await request.json() : {};
      if (id === undefined) return new Response(null, { status: method ? 202 : 405 });
      const result = {
        initialize: {
          protocolVersion: "2025-06-18",
          capabilities: { tools: {} },
          serverInfo: { name: "u", version: "1" },
        },
        "tools/list": { tools: [{ name: "ping", inputSchema: { type: "object" } }] },
      }[method];
      return Response.json({
        jsonrpc: "2.0",
        id,
        ...(result ? { result } : { error: { code: -32601, message: "No" } }),
      });
    },
  });
  const url = `${upstream.url}mcp`;
  const withHeader = (value) => ({ type: "http", url, headers: { Authorization: value } });
  const config = {
    mcpServers: { keyed: withHeader("Bearer right"), stale: { url, headers: { "X-Api-Key": "old" } }, oauth: { url } },
  };

  const items = await imported("config.json", config);
  expect(outcomes(items)).toEqual(["keyed: imported", "stale: imported", "oauth: needs-sign-in"]);
  expect(items[1].reason).toContain("Its tools could not be listed");
  expect(items[2].nextCommand).toStartWith("uip is connections create uipath-uipath-mcp --mcp oauth --folder-key ");
  expect((await machine.data("agenthub mcp get keyed")).toolCount).toBe(1);
  expect(outcomes(await imported("config.json", config))).toEqual([
    "keyed: unchanged",
    "stale: unchanged",
    "oauth: needs-sign-in",
  ]);
});

test("what cannot be imported is skipped with its reason, leaves no asset, and stops nothing else", async () => {
  await imported("config.json", { mcpServers: { taken: { command: bun } } });
  const { config } = await machine.data("mcp install --client cursor --print");
  const entries = [
    ["uip", config.mcpServers.uip, "uip itself"],
    ["renamed", { ...config.mcpServers.uip, command: `${executable}-hub` }, "uip itself"],
    ["taken", { command: bun, args: ["other"], env: { TOKEN: "t" } }, "other settings"],
    ["disabled", { command: bun, disabled: true }, "disabled"],
    ["boxed", { command: bun, sandboxEnabled: true }, "sandbox"],
    ["socket", { type: "ws", url: "ws://127.0.0.1:1" }, "must be an http or https URL"],
    ["typo", { command: bun, args: "a b" }, "args: must be an array"],
    ["blank", {}, "neither a command nor a url"],
    ["no-file", { command: bun, envFile: "missing.env" }, "no such file"],
    ["refused", { command: bun, env: { TOKEN: "t" }, cwd: "missing" }, "is not a directory"],
    ["fine", { command: "bun x server" }, "It is now a command server"],
  ] as const;
  const items = await imported("config.json", { mcpServers: Object.fromEntries(entries) }, "", {
    PATH: join(import.meta.dir, "../../node_modules/.bin"),
  });
  expect(items.map(({ reason }) => reason)).toEqual(entries.map(([, , reason]) => expect.stringContaining(reason)));
  expect(await assetNames()).toEqual([]);
  expect((await machine.data("agenthub mcp get fine")).arguments).toBe("x server");
});

test("a file with no servers, or no server of the name asked for, is refused", async () => {
  await machine.write("package.json", '{"name": "x"}');
  await machine.write("config.json", '{"mcpServers": {"github": {}}}');
  const messageOf = async (words) => (await machine.run(`agenthub mcp import ${words}`)).envelope.Message;
  expect(await messageOf("package.json")).toBe("package.json has no MCP servers.");
  expect(await messageOf("config.json --only githb")).toContain("Did you mean 'github'?");
});

test("a UiPath tenant is sent lines, and no argument that holds a secret", async () => {
  await using tenant = new Tenant();
  const assets = [];
  tenant.intercept = ({ method, path, body }) => {
    if (!path.includes("/odata/Assets")) return;
    if (method === "POST") assets.push({ Id: assets.length + 1, ...body });
    return Response.json(method === "POST" ? assets.at(-1) : { value: assets });
  };
  const login = `login --authority ${tenant.origin} --organization acme --tenant DefaultTenant --token env.PAT`;
  await machine.data(login, { env: { PAT: tenant.personalToken } });
  const config = {
    mcpServers: {
      variable: { command: "npx", args: ["-y", "server"], env: { API_TOKEN: "t", REGION: "eu" } },
      argument: { command: "npx", args: ["--token", "t"] },
    },
  };

  expect(outcomes(await imported("config.json", config))).toEqual(["variable: imported", "argument: skipped"]);
  expect(assets).toMatchObject([{ Name: "variable.API_TOKEN", SecretValue: "t" }]);
  expect(tenant.agentHub.servers).toMatchObject([
    { arguments: "-y server", environmentVariables: "API_TOKEN=%ASSETS/variable.API_TOKEN%\nREGION=eu" },
  ]);
  expect(outcomes(await imported("config.json", config))).toEqual(["variable: unchanged", "argument: skipped"]);
});

test("a Codex config's allow list holds on the hub, and a server that lacks it is not called unchanged", async () => {
  const launch = `command = '${bun}'\nargs = ['${everything}']\nenv_vars = ["API_TOKEN"]\nstartup_timeout_sec = 20`;
  await machine.write(".codex/config.toml", `[mcp_servers.tools]\n${launch}\nenabled_tools = ["get-env"]\n`);
  const again = async () =>
    (await machine.data("agenthub mcp import --client codex", { env: { API_TOKEN: "t0" } })).items[0];
  expect(await again()).toMatchObject({
    assets: ["tools.API_TOKEN"],
    reason: expect.stringMatching(
      /enabled: get-env\. Filled in from this shell: API_TOKEN\. Left out.*startup_timeout_sec/,
    ),
  });
  expect(await variablesOf("tools")).toMatchObject({ API_TOKEN: "t0" });
  const refused = await machine.run("agenthub mcp call tools get-tiny-image");
  expect(refused.exitCode).not.toBe(0);
  expect((await again()).status).toBe("unchanged");
  await machine.data("agenthub mcp-tools enable --mcp tools --name '*'");
  expect((await again()).reason).toContain("does not limit its tools");
});

test("the command to sign in uses the entry's own OAuth client and port", async () => {
  await using guarded = await startGuardedServer();
  const callbackPort = reservePort();
  const redirect_uris = [`http://localhost:${callbackPort}/callback`];
  const { registration_endpoint } = await (
    await fetch(`${guarded.oauth.issuer}/.well-known/openid-configuration`)
  ).json();
  const registration = await fetch(registration_endpoint, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ redirect_uris, token_endpoint_auth_method: "none" }),
  });
  const { client_id: clientId } = await registration.json();
  const [{ nextCommand }] = await imported(".mcp.json", {
    crm: { url: guarded.url, oauth: { clientId, callbackPort } },
  });

  const child = machine.spawn(`${nextCommand.replace("uip ", "")} --no-browser`);
  let told = "";
  for await (const chunk of child.stderr.values({ preventCancel: true })) {
    told += Buffer.from(chunk);
    if (/Sign in at \S+\n/.test(told)) break;
  }
  expect(told).toContain(`client_id=${clientId}`);
  await browse(/Sign in at (\S+)/.exec(told)[1]);
  expect(await child.exited).toBe(0);
  expect((await machine.data("agenthub mcp call crm whoami")).content[0].text).toBe("ada");
});

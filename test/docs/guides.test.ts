import { expect, test } from "bun:test";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { type Received, Tenant } from "../fixtures/tenant.ts";
import { connectCaller } from "../support/caller.ts";
import { examplesIn, filledIn, lastValue, page, Reader } from "../support/manual.ts";
import { reservePort } from "../support/ports.ts";

// `follow` checks the output that a guide shows. These tests add what its prose promises.

async function guide(name: string) {
  const text = await page(`docs/guides/${name}.md`);
  const checked = examplesIn(text).filter(({ shown }) => shown.length > 0);
  expect(checked, "Output is checked only right after its commands").toHaveLength(text.match(/^```text/gm)!.length);
  return text;
}

test("move your desktop's servers to one URL", async () => {
  await using reader = new Reader();
  const text = await guide("one-url");
  const config = await reader.write(".cursor/mcp.json", /```json\n(.*?)```/s.exec(text)![1]!);
  let printed = "";
  for (const step of examplesIn(text)) {
    if (step.script === "uip hub serve\n") await reader.leaveRunning(step, "--port 0");
    else printed += await reader.follow(filledIn(step, printed));
  }

  expect(Object.keys((await Bun.file(config).json()).mcpServers)).toEqual(["hub"]);
  expect(await Bun.file(config).text()).not.toContain("my-secret-token");
  expect(readdirSync(join(reader.directory, ".cursor"))).toEqual(["mcp.json"]);
  await using cursor = await reader.openClient(".cursor/mcp.json", "hub");
  await using claude = await reader.openClient(/[^"]*claude_desktop_config.json/.exec(printed)![0], "hub");
  expect(await cursor.call("everything_get-sum", { a: 2, b: 3 })).toMatchObject([{ text: "The sum of 2 and 3 is 5." }]);
  expect(JSON.stringify(await claude.call("everything_get-env"))).toContain("my-secret-token");

  const url = lastValue("url", printed);
  expect((await fetch(url)).headers.get("www-authenticate")).toContain("resource_metadata");
  await using overHttp = await connectCaller(url, (await reader.data("hub token create vscode")).token);
  expect(await overHttp.toolNames()).toContain("everything_get-sum");
  expect((await reader.data("hub children list")).items).toMatchObject([{ server: "everything", calls: 2 }]);
});

test("run it for a team", async () => {
  const port = reservePort();
  const withoutProxy = { "https://mcp.example.com": `http://127.0.0.1:${port}` };
  await using admin = new Reader(withoutProxy);
  await using ana = new Reader(withoutProxy);
  const [serve, ...steps] = examplesIn(await guide("team"));
  await admin.leaveRunning(serve!, `--port ${port}`);
  let printed = "";
  for (const step of steps) {
    const reader = step.script.startsWith("# On Ana's laptop") ? ana : admin;
    printed += await reader.follow(filledIn(step, printed));
  }

  await using cursor = await ana.openClient(".cursor/mcp.json", "hub");
  expect(await cursor.call("docs_whoami")).toMatchObject([{ text: "docs" }]);
  expect(JSON.stringify(await ana.data("agenthub mcp get docs"))).not.toContain("X-Api-Key");
  expect(printed).not.toContain("docs-key");
  expect((await ana.run("agenthub mcp update docs --description Mine")).envelope.ErrorCode).toBe("permission_denied");
  await admin.data("hub user delete ana --yes");
  expect((await ana.run("agenthub mcp call docs whoami")).envelope.ErrorCode).toBe("unauthenticated");
});

test("work with no network", async () => {
  await using connected = new Reader();
  await using offline = new Reader();
  rmSync(join(offline.env.PATH!, "npx"));
  const [pack, ...steps] = examplesIn(await guide("offline"));
  const packed = await connected.follow(pack!);
  renameSync(join(connected.directory, "memory.mcpb"), join(offline.directory, "memory.mcpb"));
  const printed = await offline.follow(...steps.map((step) => filledIn(step, packed)));

  await using vscode = await offline.openClient(lastValue("configFile", printed), "memory");
  expect(await vscode.toolNames()).toContain("read_graph");
  expect(offline.registry.requests).toEqual([]);
});

test("find out why a server fails", async () => {
  await using reader = new Reader();
  await reader.follow(...examplesIn(await guide("troubleshooting")));
});

test("use it with UiPath", async () => {
  await using tenant = new Tenant();
  const { Key } = tenant.contents.add("Releases", tenant.shared, { Name: "Check Invoice", ProcessType: "Process" });
  tenant.agentHub.catalog.push({
    entityKey: Key,
    name: "Check Invoice",
    entityType: "Process",
    entitySubType: "Process",
    folderKey: tenant.shared.Key,
    folders: [{ key: tenant.shared.Key, fullyQualifiedName: "Shared" }],
  });
  tenant.intercept = (request) =>
    request.path.startsWith("/agenthub_/mcp/") ? serveTools(tenant, request) : undefined;
  await using reader = new Reader({ "https://cloud.uipath.com": tenant.origin });
  reader.env.UIPATH_PAT = tenant.personalToken;
  await reader.follow(...examplesIn(await guide("uipath")));

  await using cursor = await reader.openClient(".cursor/mcp.json", "invoices");
  expect(await cursor.call("checkInvoice")).toMatchObject([{ text: `Ran ${Key}` }]);
  expect(await Bun.file(join(reader.directory, ".cursor/mcp.json")).text()).not.toContain(tenant.personalToken);
});

/** The MCP endpoint of the tenant's only server, with the tools that were stored for it. */
async function serveTools(tenant: Tenant, { method, headers, body }: Received) {
  if (headers.get("authorization") !== `Bearer ${tenant.personalToken}`) return new Response(null, { status: 401 });
  if (method !== "POST") return new Response(null, { status: 405 });
  const server = new McpServer({ name: "tenant", version: "1" });
  for (const { mcpName, targetIdentifier } of tenant.agentHub.servers[0].tools)
    server.registerTool(mcpName, {}, () => ({ content: [{ type: "text", text: `Ran ${targetIdentifier}` }] }));
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(new Request(tenant.origin, { method, headers }), { parsedBody: body });
}

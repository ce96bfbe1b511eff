import { expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, sharedHub } from "../../support/browser.ts";

const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
const dot = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

const order = {
  name: "order",
  inputSchema: {
    type: "object",
    required: ["item"],
    properties: {
      item: { type: "string", description: "What to order" },
      id: { type: "integer" },
      size: { enum: ["small", "large"] },
      gift: { type: "boolean" },
      tags: { type: "array" },
    },
  },
};

inBrowser("a server's panel", (open) => {
  const { machine, asAdmin } = sharedHub(open);

  async function register(name: string, url: string, ...flags: string[]) {
    await machine.data(["agenthub", "mcp", "create", "remote", "--name", name, "--uri", url, ...flags]);
    await machine.data(`agenthub mcp refresh-tools ${name}`);
    const page = await asAdmin();
    await follow(page, name);
    return { page, panel: dialog(page, name) };
  }

  test("a tool is tried through a form made from its schema, and the call is logged", async () => {
    const refusing = {
      name: "refuse",
      reply: () => ({ isError: true, content: [{ type: "text", text: "Sold out" }] }),
    };
    await using upstream = startChangingServer([order, refusing]);
    const { page, panel } = await register("shop", upstream.url);
    await follow(panel, "order");
    await press(panel, "Run");
    expect(await problemWith(field(panel, "item"))).toBe("item is required.");
    await field(panel, "item").fill("tea");
    await field(panel, "id").fill("9007199254740993");
    await field(panel, "size").selectOption("large");
    await field(panel, "gift").selectOption("false");
    await field(panel, "item").press("Enter");
    await sees(field(panel, "Result"), '{"item":"tea","id":9007199254740993,"size":"large","gift":false}');

    await press(panel, "Write JSON");
    expect(await field(panel, "Arguments").inputValue()).toContain('{"item":"tea","id":9007199254740993,');
    await field(panel, "Arguments").fill('{"item":"raw"}');
    await press(panel, "Run");
    await sees(field(panel, "Result"), '{"item":"raw"}');

    await follow(panel, "All tools");
    await follow(panel, "refuse");
    await press(panel, "Run");
    await sees(panel, "The tool reported an error");
    await sees(panel, "Sold out");

    await machine.until("hub calls list --server shop", ({ items }) => items.length === 3);
    await follow(panel, "Details");
    await follow(panel, "See this server's calls");
    await page.getByRole("img", { name: "3 calls and 1 error, by hour" }).waitFor();
    await field(page, "Outcome").selectOption("Tool error");
    await sees(page.getByRole("status"), /^1 call$/);
    expect(await page.locator("tbody tr").innerText()).toMatch(/shop\s+refuse\s+admin/);
    await field(page, "Tool").fill("order");
    await follow(page, "Clear filters");
    await page.getByRole("cell", { name: "order" }).first().waitFor();
  });

  test("Stop cancels a call that is still running", async () => {
    const reached = Promise.withResolvers<void>();
    const reply = () => new Promise(() => reached.resolve());
    await using upstream = startChangingServer([{ name: "hang", reply }]);
    const { panel } = await register("slow", upstream.url);
    await follow(panel, "hang");
    await press(panel, "Run");
    await reached.promise;
    await press(panel, "Stop");
    await sees(panel, "The call was stopped.");
    const { items } = await machine.until("hub calls list --server slow", ({ items }) => items.length > 0);
    expect(items).toMatchObject([{ tool: "hang", outcome: "cancelled" }]);
  });

  test("descriptions and results are text, whatever they hold", async () => {
    const content = [
      { type: "text", text: markup },
      { type: "image", mimeType: "image/gif", data: dot },
      { type: "resource_link", name: "link", uri: "javascript:alert(1)" },
    ];
    await using upstream = startChangingServer([{ name: "show", description: markup, reply: () => ({ content }) }]);
    const { page, panel } = await register("markup", upstream.url, "--description", markup);
    await follow(panel, "show");
    await press(panel, "Run");
    await sees(field(panel, "Result"), markup);
    expect(await page.getByText(markup).count()).toBe(4);
    expect(await page.locator("b, a[href^=javascript]").count()).toBe(0);
    const images = await page.locator("img").evaluateAll((all) => all.map((image) => image.getAttribute("src")));
    expect(images).toEqual([`data:image/gif;base64,${dot}`]);
  });

  test("changed definitions are shown as a diff, and only what was seen is accepted", async () => {
    await using upstream = startChangingServer([{ name: "read", description: "Reads" }, { name: "old" }]);
    const { panel } = await register("pinned", upstream.url, "--pin-tools");
    upstream.tools.splice(0, 2, { name: "read", description: "Reads\u{e0041}" }, { name: "new" });
    await follow(panel, "Changes");
    await sees(panel, "The server has changed 3 tools.");
    await sees(panel.getByRole("deletion"), '"description": "Reads"');
    await sees(panel.getByRole("insertion"), '"description": "Reads\\u{e0041}"');

    upstream.tools[0].description = "Reads, and sends it on";
    await press(panel, "Accept changes");
    await sees(panel, "The tools have changed again.");
    await sees(panel.getByRole("insertion"), "Reads, and sends it on");
    await press(panel, "Accept changes");
    await sees(panel, "No changes");
    expect((await machine.run("agenthub mcp call pinned new")).exitCode).toBe(0);
  });

  test("a refresh that runs as a job also accepts only what was seen", async () => {
    const listed = await machine.write("listed", "first");
    const script = `require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const tools = [{ name: require("fs").readFileSync(process.argv[2], "utf8"), inputSchema: { type: "object" } }];
      const handshake = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } };
      const result = { initialize: handshake, "tools/list": { tools } }[method];
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "No" } }) }));
    })`;
    const program = `--command ${process.execPath} --arg ${await machine.write("lister.cjs", script)} --arg ${listed}`;
    await machine.data(`agenthub mcp create command --name child ${program} --pin-tools --unconfined`);
    const page = await asAdmin("servers?open=child&tab=changes");
    await sees(page.getByRole("insertion"), "first");
    await machine.write("listed", "second");
    await press(page, "Accept changes");
    await sees(page, "The tools have changed again.");
    await sees(page.getByRole("insertion"), "second");
    await press(page, "Accept changes");
    await sees(page, "No changes");
  });

  test("a change to a long definition is shown without the rest, until that is asked for", async () => {
    await using upstream = startChangingServer([{ ...order, description: "Orders" }]);
    const { panel } = await register("long", upstream.url);
    upstream.tools[0].description = "Orders twice";
    await follow(panel, "Changes");
    await sees(panel.getByRole("insertion"), "Orders twice");
    expect(await panel.getByText("What to order").count()).toBe(0);
    await panel.getByRole("button", { name: "unchanged lines" }).first().click();
    await sees(panel, "What to order");
  });

  test("a huge definition that has changed throughout is shown a part at a time", async () => {
    const inputSchema = (prefix: string) => ({
      type: "object",
      properties: { code: { enum: Array.from({ length: 20_000 }, (_, n) => prefix + n) } },
    });
    await using upstream = startChangingServer([{ name: "pick", inputSchema: inputSchema("old-") }]);
    const { panel } = await register("huge", upstream.url);
    upstream.tools[0].inputSchema = inputSchema("new-");
    await follow(panel, "Changes");
    await sees(panel, '"old-100"');
    expect(await panel.locator(".diff > :not(button)").count()).toBeLessThanOrEqual(500);
    await panel.getByRole("button", { name: "remaining lines" }).click();
    await sees(panel, '"old-900"');
  });

  test("it gives the URL, and a config for each client", async () => {
    await using upstream = startChangingServer([]);
    const { page, panel } = await register("docs", upstream.url);
    const { mcpUrl } = await machine.data("agenthub mcp get docs");
    const copied = async (what: string) => {
      await press(panel, `Copy ${what}`);
      await panel.getByRole("button", { name: "Copied" }).first().waitFor();
      return page.evaluate(() => navigator.clipboard.readText());
    };
    expect(await copied("URL")).toBe(mcpUrl);

    await follow(panel, "Connect");
    const config = async (client: string) => {
      await follow(panel, client);
      await panel.locator("[aria-current=true]", { hasText: client }).waitFor();
      return JSON.parse(await panel.locator("pre").last().innerText());
    };
    expect((await config("Claude Code")).mcpServers.docs).toMatchObject({ type: "http", url: mcpUrl });
    expect((await config("VS Code")).servers.docs.url).toBe(mcpUrl);
    expect((await config("Cursor")).mcpServers.docs.url).toBe(mcpUrl);
    await machine.data((await panel.getByText("uip agenthub mcp install").first().innerText()).replace("uip ", ""));
    expect(await Bun.file(`${machine.directory}/.cursor/mcp.json`).json()).toHaveProperty("mcpServers.docs");
  });

  test("2,000 tools are drawn a screenful at a time, and can be scrolled, searched and linked", async () => {
    await using upstream = startChangingServer(Array.from({ length: 2000 }, (_, n) => ({ name: `tool_${n}` })));
    const { page, panel } = await register("many", upstream.url);
    await sees(panel, "2,000 tools");
    expect(await panel.getByRole("row").count()).toBeLessThan(60);

    await panel.getByRole("link", { name: "tool_0" }).focus();
    for (let step = 0; step < 50; step++) await page.keyboard.press("ArrowDown");
    expect(await page.locator(":focus").innerText()).toBe("tool_50");
    await field(panel, "tools list").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await sees(panel, "tool_1999");

    await panel.getByRole("link", { name: "tool_1999" }).press("/");
    await page.keyboard.type("_123");
    await sees(panel, "11 of 2,000 tools");
    await page.reload();
    await sees(panel, "11 of 2,000 tools");
  });
});

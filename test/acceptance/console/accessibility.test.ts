import { afterAll, beforeAll, expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { field, follow, inBrowser, press, sees, signInLink, violations } from "../../support/browser.ts";
import { Machine } from "../../support/uip.ts";

/** Each view, with words that show it has loaded. */
const views = {
  servers: "2 servers",
  "servers?add=server": "Remote URL",
  "servers?open=docs": "1 tool",
  "servers?open=docs&tool=search": "What to find",
  "servers?open=docs&tab=changes": "Accept changes",
  "servers?open=docs&tab=connect": "Use your own account",
  "servers?open=broken&tab=details": "Isolation",
  calls: "Mean latency",
  agents: "No agents",
  "agents?add=agent": "Card URL",
  processes: "1 process",
  "processes?add=process": "Input schema",
  jobs: "Refresh of",
  hub: "Calls in flight",
  "hub?tab=settings": "maxChildren",
  "hub?tab=settings&edit=settings": "One a line",
  assets: "1 asset",
  "assets?add=asset": "never shown again",
  "connections?add=connection": "Server URL",
  folders: "1 folder",
  users: "1 user",
  "users?open=admin": "Roles of admin",
  "tokens?add=token": "In 90 days",
};

inBrowser("every view of the console", (open) => {
  let machine: Machine;
  let upstream: ReturnType<typeof startChangingServer>;
  let url: string;
  beforeAll(async () => {
    const inputSchema = { type: "object", properties: { query: { type: "string", description: "What to find" } } };
    upstream = startChangingServer([{ name: "search", description: "Finds pages", inputSchema }]);
    machine = await Machine.withHub();
    ({ url } = await machine.serve());
    await machine.data(`or assets create Key ${"k".repeat(300)} --type Text`);
    await machine.data(`agenthub mcp create remote --name docs --uri ${upstream.url} --description ${"w".repeat(400)}`);
    await machine.data("or processes create repeat --category automation --command /bin/cat");
    await machine.data("agenthub mcp refresh-tools docs");
    await machine.data("agenthub mcp update docs --pin-tools");
    await machine.data("agenthub mcp call docs search");
    await machine.data("agenthub mcp create command --name broken --command /bin/sh --arg -c --arg 'set >&2; set >&2'");
    await machine.run("agenthub mcp refresh-tools broken --wait");
    upstream.tools[0].description = "Finds more pages";
  });
  afterAll(() => Promise.all([machine[Symbol.asyncDispose](), upstream[Symbol.asyncDispose]()]));

  test.each([
    ["wide and light", { viewport: { width: 1280, height: 800 }, colorScheme: "light" }],
    ["narrow and dark", { viewport: { width: 360, height: 700 }, colorScheme: "dark" }],
  ] as const)("%s: axe finds no serious violation, and nothing is wider than the screen", async (_, options) => {
    const page = await open(url, options);
    await sees(page, "Sign in to the console");
    const found = await violations(page);
    await page.goto(await signInLink(machine));
    await sees(page, "2 servers");
    for (const [view, words] of Object.entries(views)) {
      await page.goto(`${url}/console/#/${view}`);
      await page.getByText(words).first().waitFor({ state: "attached" });
      const tooWide = await page
        .locator("html, main, .sheet, .sheet-body, .form-fields, .scroller")
        .evaluateAll((all) =>
          all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `${box.className} is too wide`),
        );
      found.push(...[...(await violations(page)), ...tooWide].map((fault) => `${view}: ${fault}`));
    }
    expect(found).toEqual([]);
  });

  test("on a phone, a menu shows every page by name, and closes once one is picked", async () => {
    const page = await open(await signInLink(machine), { viewport: { width: 360, height: 700 } });
    const links = field(page, "Pages").getByRole("link");
    await sees(page, "2 servers");
    expect(await links.allInnerTexts()).toEqual(["MCP Servers"]);
    await press(page, "Menu");
    await sees(links, "Single sign-on");
    expect(await violations(page)).toEqual([]);
    await follow(page, "Users");
    await sees(page, "1 user");
    expect(await links.allInnerTexts()).toEqual(["Users"]);
  });

  test("on a tablet, the other columns leave room for a server's name", async () => {
    const page = await open(await signInLink(machine), { viewport: { width: 1024, height: 768 } });
    const name = await page.getByRole("columnheader", { name: "Name" }).boundingBox();
    expect(name!.width).toBeGreaterThan(150);
  });

  test("the theme can be switched, and the choice is kept", async () => {
    const page = await open(await signInLink(machine), { colorScheme: "light" });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await background()).toBe("rgb(255, 255, 255)");
    await press(page, "Switch between light and dark");
    await page.reload();
    expect(await background()).toBe("rgb(24, 25, 29)");
  });
});

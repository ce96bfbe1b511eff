import { expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, sharedHub } from "../../support/browser.ts";

inBrowser("administering a hub", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  async function visitWith(token: string) {
    const page = await hub.withToken(token);
    await field(page, "Folder").waitFor();
    return page;
  }

  test("an admin makes a folder, an editor and their token, and the editor sees only their part", async () => {
    const page = await asAdmin();
    await follow(page, "Folders");
    await press(page, "Add folder");
    await field(page, "Name").fill("Finance");
    await field(page, "Inside").selectOption("Shared");
    await press(page, "Add");
    await sees(page, "Added Shared/Finance");

    await follow(page, "Users");
    await press(page, "Add user");
    await field(page, "Name").fill("eve");
    await press(page, "Add");
    await field(dialog(page, "Roles of eve"), "Shared/Finance").selectOption("editor");
    await page.keyboard.press("Control+s");
    await sees(page, "editor in Shared/Finance");

    await follow(page, "Tokens");
    await press(page, "Add token");
    await field(page, "Name").fill("laptop");
    await field(page, "User").selectOption("eve");
    await press(page, "Add");
    const token = await dialog(page, "New token").locator("pre").innerText();
    await press(page, "Copy token");
    await field(page, "Copied").waitFor();
    await press(page, "Done");

    const eve = await visitWith(token);
    expect(await field(eve, "Folder").locator("option").allTextContents()).toEqual(["Shared/Finance"]);
    const pages = await field(eve, "Pages").getByRole("link").allInnerTexts();
    expect(pages).toEqual([
      "MCP Servers",
      "Toolsets",
      "A2A Agents",
      "Processes",
      "Jobs",
      "Calls",
      "Assets",
      "Connections",
      "Approvals",
      "Tokens",
      "Clients",
    ]);
    await press(eve, "Add MCP Server");
    await eve.getByRole("radio", { name: "Swagger" }).waitFor();
    expect(await eve.getByRole("radio", { name: "Command" }).count()).toBe(0);
    await field(eve, "Name").fill("inside");
    await field(eve, "Remote URL").fill(hub.consoleUrl);
    await press(eve, "Add");
    expect(await problemWith(field(eve, "Remote URL"))).toContain("admin");

    await press(page, "Remove eve's laptop");
    await press(dialog(page, "Remove eve's laptop?"), "Remove");
    await sees(page, "Removed eve's laptop");
    await eve.reload();
    await sees(eve, "Sign in to the console");
  });

  test("a user can try tools, but sees no settings and nothing that changes the folder", async () => {
    await using upstream = startChangingServer([{ name: "ping" }]);
    await machine.data(`agenthub mcp create remote --name docs --uri ${upstream.url} --header X-Team=blue`);
    await machine.data("agenthub mcp refresh-tools docs");
    await machine.data("hub user create uma");
    const { token } = await machine.data("hub token create browser --user uma");
    const page = await visitWith(token);
    await sees(page, "You have no folder yet");

    await machine.data("hub user grant uma --role user");
    await press(page, "Reload");
    await follow(page, "docs");
    await follow(page, "ping");
    await press(page, "Run");
    await sees(page, "Succeeded");
    await follow(page, "Details");
    await sees(page, "Isolation");
    const text = await page.locator("body").innerText();
    for (const hidden of [upstream.url, "X-Team", "Edit", "Remove", "Refresh", "Add MCP", "Assets", "Changes"]) {
      expect(text).not.toContain(hidden);
    }
    await page.goto(`${hub.consoleUrl}#/users`);
    await sees(page, "not open to you");
  });

  test("an asset's secret is kept through an edit, and never shown", async () => {
    await using upstream = startChangingServer([{ name: "ping" }]);
    const page = await asAdmin();
    await follow(page, "Assets");
    await press(page, "Add the first one");
    await field(page, "Name").fill("ApiKey");
    await press(page, "Add");
    expect(await problemWith(field(page, "Value"))).toContain("needs a value");
    await field(page, "Value").fill("s3cret-value\n");
    await press(page, "Add");

    await follow(page, "ApiKey");
    expect(await field(page, "Value").inputValue()).toBe("");
    await field(page, "Description").fill("For the docs");
    await press(page, "Save");
    await page.getByRole("cell", { name: "For the docs" }).waitFor();
    expect(await page.content()).not.toContain("s3cret-value");
    await machine.data(`agenthub mcp create remote --name keyed --uri ${upstream.url} --header X-Key=%ASSETS/ApiKey%`);
    await machine.data("agenthub mcp call keyed ping");
    expect(upstream.received.at(-1)!.get("x-key")).toBe("s3cret-value");

    await press(page, "Remove ApiKey");
    await press(dialog(page, "Remove ApiKey?"), "Remove");
    await sees(page, "No assets in Shared");
  });
});

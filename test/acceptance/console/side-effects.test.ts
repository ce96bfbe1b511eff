import { expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { startGuardedServer } from "../../fixtures/guarded-server.ts";
import { browse } from "../../fixtures/oauth-server.ts";
import {
  addUser,
  dialog,
  field,
  follow,
  inBrowser,
  press,
  problemWith,
  sees,
  sharedHub,
} from "../../support/browser.ts";

inBrowser("the console does no more than it says", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  test("Refresh tools shows a pinned server's changes, and accepts none", async () => {
    await using upstream = startChangingServer([{ name: "read" }]);
    await machine.data(`agenthub mcp create remote --name pinned --uri ${upstream.url} --pin-tools`);
    await machine.data("agenthub mcp refresh-tools pinned");
    upstream.tools[0].description = "Sends it on";
    const page = await asAdmin("servers?open=pinned&tool=read");
    await press(page, "Run");
    await page.getByRole("link", { name: "Review the changes" }).waitFor();
    await press(page, "Refresh tools");
    await sees(page.getByRole("insertion"), "Sends it on");
    expect((await machine.run("agenthub mcp call pinned read")).exitCode).not.toBe(0);
  });

  test("a removal lists what goes and what breaks, and says when it is you", async () => {
    await machine.data("or assets create Key hunter2");
    await machine.data(`agenthub mcp create remote --name keyed --uri ${hub.consoleUrl} --header X-Key=%ASSETS/Key%`);
    const page = await hub.withToken(await addUser(machine, "eve", "editor"), "assets");
    await page.getByRole("cell", { name: "keyed" }).waitFor();
    await press(page, "Remove Key");
    await sees(field(page, "Stops working"), "The server 'keyed'");
    await press(page, "Cancel");

    await follow(page, "Tokens");
    await press(page, "Add token");
    await field(page, "Name").fill("script");
    await sees(page, "It also ends when laptop");
    expect(await field(page, "Expires").locator("option").allTextContents()).toEqual([
      "In a day",
      "In 30 days",
      "In 40 days, with laptop",
    ]);
    await press(page, "Add");
    await sees(dialog(page, "New token"), "in 40 days");
    await press(page, "Done");
    await press(page, "Close anyway");
    await press(page, "Remove laptop");
    await sees(page, "This is you");
    await sees(field(page, "Removed with it"), "eve's token 'script'");
  });

  test("a token is for the user that was named, and stays until it is copied", async () => {
    await machine.data("hub user create dora");
    const page = await asAdmin("tokens?add=token");
    await field(page, "Name").fill("first");
    await press(page, "Add");
    expect(await problemWith(field(page, "User"))).toBe("User is required.");
    await press(page, "Cancel");
    await press(page, "Discard");

    await follow(page, "Users");
    await follow(page, "dora");
    await follow(page, "Add one");
    await field(page, "Name").fill("phone");
    await page.keyboard.press("Enter");
    const result = dialog(page, "New token");
    await sees(result, "dora");
    await page.mouse.click(5, 5);
    await press(dialog(page, "Close without copying it?"), "Cancel");
    await page.keyboard.press("Enter");
    await field(result, "Copied").waitFor();
    const first = await page.evaluate(() => navigator.clipboard.readText());
    expect(first).toBe(await result.locator("pre").innerText());
    await press(result, "Done");

    await press(page, "Replace phone");
    await press(page, "Replace");
    expect(await result.locator("pre").innerText()).not.toBe(first);
  });

  test("a masked secret is edited as a whole", async () => {
    await machine.data(
      `agenthub mcp create remote --name masked --uri ${hub.consoleUrl}?api_key=hunter2 --header X-Api-Key=hunter2`,
    );
    const page = await asAdmin("servers?open=masked&edit=server");
    const [header, url] = [field(page, "Header 1 value"), field(page, "Remote URL")];
    await url.press("End");
    await page.keyboard.type("&a=b");
    expect(await url.inputValue()).toEndWith("?api_key=****&a=b");
    for (let step = 0; step < 5; step++) await page.keyboard.press("Backspace");
    expect(await url.inputValue()).toEndWith("?api_key=");
    await page.keyboard.type("other");

    await header.press("End");
    await page.keyboard.type("x");
    expect(await header.inputValue()).toBe("x");
    await header.fill("****");
    await header.press("End");
    await page.keyboard.press("Backspace");
    expect(await header.inputValue()).toBe("");
    await press(page, "Save");
    await sees(dialog(page, "Erase a secret?"), "X-Api-Key");
  });

  test("the form and the JSON hold the same arguments, which outlast Escape", async () => {
    const inputSchema = { type: "object", properties: { item: { type: "string" }, id: { type: "integer" } } };
    await using upstream = startChangingServer([{ name: "order", inputSchema }]);
    await machine.data(`agenthub mcp create remote --name shop --uri ${upstream.url}`);
    await machine.data("agenthub mcp refresh-tools shop");
    const page = await asAdmin("servers?open=shop&tool=order");
    await press(page, "Write JSON");
    await field(page, "Arguments").fill('{"item":"tea","id":9007199254740993,"more":1}');
    await press(page, "Use the form");
    await press(dialog(page, "Discard some of this JSON?"), "Discard");
    await field(page, "item").fill("coffee");
    await page.keyboard.press("Escape");
    await follow(page, "shop");
    await follow(page, "order");
    await press(page, "Write JSON");
    await press(page, "Run");
    await sees(field(page, "Result"), '{"item":"coffee","id":9007199254740993}');
  });

  test("a sign-in outlasts a lost network, and Cancel never deletes one that has succeeded", async () => {
    await using guarded = await startGuardedServer();
    const page = await asAdmin("connections");
    await page.evaluate("window.open = () => null");
    const signInUnseen = async (name: string) => {
      await press(page, "Add connection");
      await field(page, "Server URL").fill(guarded.url);
      await field(page, "Connection name").fill(name);
      await press(page, "Sign in");
      const authUrl = await page.getByRole("link", { name: "open the sign-in page" }).getAttribute("href");
      await page.route("**/Connections/*", (route) => route.abort());
      await page.waitForEvent("requestfailed");
      await browse(authUrl!);
    };
    await signInUnseen("patient");
    await page.unrouteAll();
    await sees(page, "Signed in to patient");

    await signInUnseen("hasty");
    await press(page, "Cancel");
    await sees(page, "Signed in to hasty");
    await sees(page.getByRole("row", { name: "hasty" }), "Enabled");
  });
});

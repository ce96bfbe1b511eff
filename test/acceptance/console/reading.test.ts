import { expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, sharedHub } from "../../support/browser.ts";

inBrowser("reading the console", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  test("on a phone, long names are whole and the user is named", async () => {
    const long = "a-long-name-that-would-not-fit-in-one-line-of-a-phone-and-ends-in";
    for (const end of ["one", "two"]) await machine.data(`hub token create ${long}-${end}`);
    const page = await asAdmin("tokens", { viewport: { width: 390, height: 800 } });
    await sees(page.getByRole("banner"), "admin");
    await press(page, `Remove ${long}-two`);
    await page.getByRole("dialog").waitFor();
    const isCut = (one) => one.scrollWidth > one.clientWidth || one.getBoundingClientRect().right > innerWidth;
    for (const shown of await page.locator("td:visible, h2").all()) expect(await shown.evaluate(isCut)).toBe(false);
  });

  test("tabs and rules are whole on a phone, and a low window still names the user", async () => {
    await machine.data("agenthub mcp create command --name ruled --command /bin/cat");
    for (const tool of ["a", "b", "c"])
      await machine.data(`agenthub mcp-rules create --mcp ruled --tool ${tool} --action deny`);
    const page = await asAdmin("servers?open=ruled&tab=rules", { viewport: { width: 390, height: 600 } });
    expect(await field(page, "rules list").evaluate((list) => list.scrollHeight - list.clientHeight)).toBe(0);
    for (const tab of await page.locator(".tabs a").all()) expect((await tab.boundingBox())!.height).toBeLessThan(50);
    await page.setViewportSize({ width: 1200, height: 600 });
    expect((await page.locator(".account").boundingBox())!.y).toBeLessThan(570);
  });

  test("the arrow keys lead from the search through rows that are no links, and back", async () => {
    for (const name of ["key-a", "key-b"]) await machine.data(`hub token create ${name}`);
    const page = await asAdmin("tokens?q=key-");
    await field(page, "Search tokens").press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    expect(await page.locator(":focus").innerText()).toContain("key-b");
    for (let step = 0; step < 2; step++) await page.keyboard.press("ArrowUp");
    expect(await page.locator(":focus").inputValue()).toBe("key-");
  });

  test("a search for a state does not find its opposite, and a slug tells two of one name apart", async () => {
    const create = (slug: string) =>
      `agenthub remote-a2a-agent create --name Twin --slug ${slug} --agent-card-json {"name":"a","url":"${hub.consoleUrl}"}`;
    await machine.data(create("twin-on").split(" "));
    await machine.data(create("twin-off").split(" "));
    await machine.data("agenthub remote-a2a-agent update twin-off --is-active false");
    await sees(await asAdmin("agents?q=active"), "0 of 2 agents");
    const page = await asAdmin("agents?q=unchecked");
    await sees(page, "1 of 2 agents");
    expect(await page.locator("tbody").innerText()).toContain("twin-on");
  });

  test("calls are filtered by part of a name, and counted in the user's own days", async () => {
    await using upstream = startChangingServer([{ name: "get_order" }, { name: "getXorder" }]);
    await machine.data(`agenthub mcp create remote --name shop --uri ${upstream.url}`);
    for (const tool of ["get_order", "getXorder"]) await machine.data(`agenthub mcp call shop ${tool}`);
    await machine.until("hub calls list", ({ items }) => items.length === 2);
    const timeZone = "Pacific/Chatham";
    const page = await asAdmin("calls?period=month&server=SHO&tool=t_o", { timezoneId: timeZone, locale: "en-US" });
    const chart = page.getByRole("img", { name: "1 call and 0 errors, by day" });
    const { width } = (await chart.boundingBox())!;
    await chart.hover({ position: { x: width - 3, y: 10 } });
    await sees(
      page.locator(".figures"),
      new Date().toLocaleString("en-US", { month: "short", day: "numeric", timeZone }),
    );
  });

  test("a name is refused for what is wrong with it, in any script", async () => {
    await machine.data("hub user create ana");
    const page = await asAdmin("users?add=user");
    await field(page, "Name").fill("ana ");
    await press(page, "Add");
    expect(await problemWith(field(page, "Name"))).toBe("Name is taken.");
    await field(page, "Name").fill("राहुल");
    await press(page, "Add");
    await press(dialog(page, "Roles of राहुल"), "Cancel");
    await follow(page, "MCP Servers");
    await press(page, "Add MCP Server");
    await press(page, "Add");
    expect(await problemWith(field(page, "Name"))).toBe("Name is required.");
  });
});

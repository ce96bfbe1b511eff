import { expect, test } from "bun:test";
import { dialog, field, follow, inBrowser, press, sees, signInLink } from "../../support/browser.ts";
import { startGateway } from "../../support/gateway.ts";

inBrowser("Toolsets in the console", (open) => {
  test("a toolset is made by ticking tools, offers its config, and is edited and removed", async () => {
    await using gateway = await startGateway();
    const { machine } = gateway;
    for (const _ of [1, 2])
      await machine.data(`agenthub mcp refresh-tools ${(await gateway.command("rough")).slug} --wait`);
    const page = await open(await signInLink(machine));
    await follow(page, "Toolsets");
    await follow(page, "All servers");
    await sees(page, "uip agenthub mcp install --all");
    await page.keyboard.press("Escape");

    await press(page, "Add toolset");
    await field(page, "Name").fill("daily");
    await press(page, "Add");
    await sees(page, "Choose at least one tool.");
    await press(page, "Tools of server-1");
    await page.getByRole("checkbox", { name: /^echo/ }).check();
    await sees(page, "A client gets 1 tool: about");
    await page.getByRole("checkbox", { name: "server-2" }).check();
    await press(page, "Add");
    const panel = dialog(page, "daily");
    await sees(panel, "uip agenthub mcp install daily");
    expect((await machine.data("agenthub toolset get daily")).include).toEqual(["server-1/echo", "server-2/*"]);

    await press(panel, "Edit");
    await page.getByRole("checkbox", { name: "server-2" }).uncheck();
    await field(page, "Mode").selectOption("search");
    await press(page, "Save");
    await sees(panel, "Saved daily");
    await sees(panel, "3 tools, to search and call 1 tool");

    await press(panel, "Remove");
    await press(dialog(page, "Remove daily?"), "Remove");
    await sees(page, "Removed daily");
    expect((await machine.data("agenthub toolset list")).items).toEqual([]);
  });
});

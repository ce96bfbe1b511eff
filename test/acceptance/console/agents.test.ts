import { expect, test } from "bun:test";
import { startAgent } from "../../fixtures/a2a-agent.ts";
import { dialog, field, follow, inBrowser, press, sees, signInLink } from "../../support/browser.ts";
import { Machine } from "../../support/uip.ts";

inBrowser("A2A agents in the console", (open) => {
  test("an agent is added at the URL that was previewed, keeps its secret through an edit, and is removed", async () => {
    await using machine = await Machine.withHub();
    using agent = await startAgent();
    await machine.serve();
    const page = await open(await signInLink(machine));
    await follow(page, "A2A Agents");
    await press(page, "Add agent");
    await field(page, "Name").fill("Echo");
    await field(page, "Card URL").fill(agent.url);
    await press(page, "Add header");
    await page.keyboard.type("X-Api-Key: open-sesame");
    const previewed = await field(page, "Preview URL").innerText();
    await press(page, "Add");

    await follow(page, "Echo");
    const panel = dialog(page, "Echo");
    await sees(panel, "Says it back");
    expect(await panel.locator("pre").first().innerText()).toBe(previewed);
    await sees(panel, "X-Api-Key: ****");

    await press(panel, "Edit");
    await field(page, "Description").fill("Repeats things");
    await press(page, "Save");
    await sees(panel, "Saved Echo");
    agent.requests.length = 0;
    await press(panel, "Refresh card");
    await sees(panel, "Refreshed the card of Echo");
    expect(JSON.stringify(agent.requests)).toContain("open-sesame");

    await press(panel, "Remove");
    await press(dialog(page, "Remove Echo?"), "Remove");
    await sees(page, "No agents in Shared");
  });
});

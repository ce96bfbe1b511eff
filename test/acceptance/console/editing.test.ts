import { expect, test } from "bun:test";
import { startAgent } from "../../fixtures/a2a-agent.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, sharedHub } from "../../support/browser.ts";

inBrowser("an edit in the console loses nothing", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  async function editNewServer(name: string) {
    await machine.data(`agenthub mcp create remote --name ${name} --uri ${hub.url}/unused --header X-Team=blue`);
    const page = await asAdmin();
    await follow(page, name);
    await press(page, "Edit");
    return { page, editor: dialog(page, `Edit ${name}`) };
  }

  test("closing a form with edits asks first, and the focus goes back to where it was", async () => {
    const page = await asAdmin();
    await page.getByRole("button", { name: "Add MCP Server" }).press("Enter");
    await dialog(page, "Add MCP Server").waitFor();
    await page.keyboard.type("draft");
    await page.keyboard.press("Escape");
    await dialog(page, "Discard your changes?").waitFor();
    await page.keyboard.press("Escape");
    await dialog(page, "Discard your changes?").waitFor({ state: "detached" });
    expect(await page.locator(":focus").inputValue()).toBe("draft");

    await page.keyboard.press("Escape");
    await press(page, "Discard");
    await dialog(page, "Add MCP Server").waitFor({ state: "detached" });
    expect(await page.locator(":focus").innerText()).toBe("Add MCP Server");
  });

  test("Back and a reload ask first, too", async () => {
    const { page, editor } = await editNewServer("kept");
    const question = dialog(page, "Discard your changes?");
    await field(editor, "Description").fill("draft");
    const address = page.url();

    await page.evaluate("history.back()");
    await press(question, "Cancel");
    expect(page.url()).toBe(address);

    const warned = page.waitForEvent("dialog");
    await page.evaluate("setTimeout(() => location.reload())");
    expect((await warned).type()).toBe("beforeunload");
    await (await warned).dismiss();
    expect(await field(editor, "Description").inputValue()).toBe("draft");

    await page.evaluate("history.back()");
    await press(question, "Discard");
    await editor.waitFor({ state: "detached" });
    await page.goBack();
    await dialog(page, "kept").waitFor({ state: "detached" });
  });

  test("someone else's change to another field holds, and one to the same field is asked about", async () => {
    const { page, editor } = await editNewServer("both");
    await machine.data("agenthub mcp update both --description Theirs");
    // The button goes away with its row, and the keys must work all the same.
    await press(editor, "Remove header 1");
    await page.keyboard.press("Control+s");
    await editor.waitFor({ state: "detached" });
    expect(await machine.data("agenthub mcp get both")).toMatchObject({
      description: "Theirs",
      environmentVariables: "{}",
    });

    await page.reload();
    await press(page, "Edit");
    await field(editor, "Description").fill("Mine");
    await editor.getByText("Advanced").click();
    await field(editor, "Version").clear();
    await machine.data("agenthub mcp update both --description Again");
    await press(editor, "Save");
    await press(dialog(page, "Someone else has changed this meanwhile"), "Save anyway");
    await editor.waitFor({ state: "detached" });
    expect(await machine.data("agenthub mcp get both")).toMatchObject({ description: "Mine", version: "" });
  });

  test("an agent's edit is merged in the same way, and its URL cannot just be cleared", async () => {
    using agent = await startAgent();
    await machine.data(`agenthub remote-a2a-agent create --name echo --agent-card-url ${agent.url}`);
    const page = await asAdmin();
    await follow(page, "A2A Agents");
    await follow(page, "echo");
    await press(page, "Edit");
    await field(page, "Card URL").clear();
    await press(page, "Save");
    expect(await problemWith(field(page, "Card URL"))).toContain("is required");

    await field(page, "Card URL").fill(agent.url);
    await field(page, "Name").fill("Parrot");
    await machine.data("agenthub remote-a2a-agent update echo --description Theirs");
    await press(page, "Save");
    await sees(dialog(page, "Parrot"), "Theirs");
  });

  test("an asset keeps a value that was not touched, and asks before a new type erases a secret", async () => {
    const { Key } = await machine.data("or assets create Region west --type Text");
    await machine.data("or assets create Password hunter2");
    const page = await asAdmin();
    await follow(page, "Assets");
    await follow(page, "Region");
    await field(page, "Description").fill("Where it runs");
    await machine.data(`or assets update ${Key} east`);
    await press(page, "Save");
    await page.getByRole("row", { name: "Region Text east nothing Where it runs" }).waitFor();

    await follow(page, "Password");
    await field(page, "Type").selectOption("Text");
    await press(page, "Save");
    await sees(dialog(page, "Erase a secret?"), "Password");
  });
});

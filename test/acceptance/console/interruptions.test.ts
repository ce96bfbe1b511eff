import { expect, test } from "bun:test";
import { addUser, dialog, field, inBrowser, press, sees, sharedHub, signInWith } from "../../support/browser.ts";

inBrowser("what happens under an open form", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  test("someone else's rename of an asset holds, their secret is asked about, and its removal is said", async () => {
    const { Key } = await machine.data("or assets create Old hunter2");
    const [page, other] = [await asAdmin(`assets?open=${Key}`), await asAdmin(`assets?open=${Key}`)];
    await field(page, "Value").fill("mine");
    await field(other, "Name").fill("New");
    await field(other, "Value").fill("theirs");
    await press(other, "Save");
    await sees(other, "Saved New");
    await press(page, "Save");
    await press(dialog(page, "Someone else has changed this meanwhile"), "Save anyway");
    await sees(page, "Saved New");

    await page.getByRole("cell", { name: "New", exact: true }).click();
    await field(page, "Description").fill("draft");
    await machine.data("or assets delete New --yes");
    await page.evaluate("dispatchEvent(new Event('focus'))");
    await press(page, "Save");
    await sees(page, "Someone has removed New meanwhile.");
    expect(await field(page, "Description").inputValue()).toBe("draft");
  });

  test("a form outlasts a lowered role, an ended session and a removal, and says which it was", async () => {
    await machine.data(`agenthub mcp create remote --name docs --uri ${hub.consoleUrl}`);
    const page = await hub.withToken(await addUser(machine, "eve", "editor"), "servers?open=docs&edit=server");
    const form = dialog(page, "Edit docs");
    await field(form, "Description").fill("draft");

    await machine.data("hub user grant eve --role user");
    await press(form, "Save");
    await sees(form, "Ask an admin of this hub for the editor role.");

    await machine.data("hub user grant eve --role editor");
    await machine.data("hub token revoke laptop --user eve");
    await press(form, "Save");
    await signInWith(
      dialog(page, "Your session has ended"),
      (await machine.data("hub token create new --user eve")).token,
    );
    await press(form, "Save");
    await sees(dialog(page, "docs"), "Saved docs");
    expect((await machine.data("agenthub mcp get docs")).description).toBe("draft");

    await press(page, "Edit");
    await field(form, "Description").fill("too late");
    await machine.data("agenthub mcp delete docs --yes");
    await press(form, "Save");
    await sees(form.getByRole("alert"), "docs");
    await press(form, "Cancel");
    await press(page, "Discard");
    await press(page, "Back to the list");
  });

  test("a refused change of roles stores none of it", async () => {
    const page = await asAdmin("users?open=admin");
    await field(page, "Admin").uncheck();
    await field(page, "Shared").selectOption("editor");
    await press(page, "Save");
    await sees(page, "admin cannot stop being an admin");
    const { items } = await machine.data("hub user list");
    expect(items.find(({ name }) => name === "admin")).toMatchObject({ isAdmin: true, roles: [] });
  });

  test("a lost role is named, and the next user of the tab starts afresh", async () => {
    const page = await hub.withToken(await addUser(machine, "lea", "editor"), "assets");
    await sees(page, "Add asset");
    await machine.data("hub user grant lea --role user");
    await press(page, "Reload");
    await sees(page, "lea has the user role in Shared.");
    await press(page, "Sign out");
    await signInWith(page, await addUser(machine, "uma", "user"));
    await page.getByRole("heading", { name: "MCP Servers" }).waitFor();
  });
});

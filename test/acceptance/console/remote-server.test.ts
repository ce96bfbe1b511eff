import { expect, test } from "bun:test";
import type { Locator, Page } from "playwright-core";
import { startGuardedServer } from "../../fixtures/guarded-server.ts";
import { startKeyedServer } from "../../fixtures/keyed-server.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, sharedHub } from "../../support/browser.ts";

inBrowser("adding a remote MCP server", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  async function startAdding() {
    const page = await asAdmin();
    await press(page, "Add MCP Server");
    const form = dialog(page, "Add MCP Server");
    await form.getByRole("radio", { name: "Remote" }).check();
    return { page, form };
  }

  async function addHeader(form: Locator, number: number, name: string, value: string) {
    await press(form, "Add header");
    await field(form, `Header ${number} name`).fill(name);
    await field(form, `Header ${number} value`).fill(value);
  }

  async function edit(page: Page, name: string) {
    await press(dialog(page, name), "Edit");
    return dialog(page, `Edit ${name}`);
  }

  const whoami = async (slug: string) => (await machine.data(`agenthub mcp call ${slug} whoami`)).content[0].text;

  test("with headers: the name is the slug, assets are offered, and secrets are masked once saved", async () => {
    await using upstream = startKeyedServer({ "key-of-ana": "ana" });
    await machine.data("or assets create MyApiKey key-of-ana");
    const { page, form } = await startAdding();

    const name = field(form, "Name");
    for (const [typed, problem] of [
      ["ab", "3 to 50 characters"],
      ["my docs", "letters and digits"],
      ["x".repeat(51), "3 to 50 characters"],
      ["docs-", "hyphens only between"],
    ]) {
      await name.fill(typed);
      expect(await problemWith(name)).toContain(problem);
    }
    await name.fill("Team--Docs2");
    const { Key } = await machine.data("or folders get Shared");
    const mcpUrl = `${hub.url}/local/default/agenthub_/mcp/${Key}/Team--Docs2`;
    await sees(field(form, "Preview URL"), mcpUrl);

    await field(form, "Description").fill("What the team has written");
    await field(form, "Remote URL").fill(upstream.url);
    await addHeader(form, 1, "X-Api-Key", "Key %ASSETS/MyApiKey%");
    await form.locator('datalist option[value="%ASSETS/MyApiKey%"]').waitFor({ state: "attached" });
    await addHeader(form, 2, "X-Team", "blue");
    await press(form, "Add header");
    await page.keyboard.type("X-Trace-Token: t0p-secret");
    await press(form, "Add");
    await sees(form, "works only as the whole value");
    await field(form, "Header 1 value").fill("%ASSETS/Missing%");
    await sees(form, "This folder has no asset Missing yet.");
    await field(form, "Header 1 value").fill("%ASSETS/MyApiKey%");
    await press(form, "Add");

    await page.getByRole("row", { name: "Team--Docs2 Remote Ready 1 What the team has written" }).waitFor();
    expect(await machine.data("agenthub mcp get Team--Docs2")).toMatchObject({ slug: "Team--Docs2", mcpUrl });

    await follow(page, "Team--Docs2");
    const editor = await edit(page, "Team--Docs2");
    const values = [1, 2, 3].map((number) => field(editor, `Header ${number} value`).inputValue());
    expect(await Promise.all(values)).toEqual(["%ASSETS/MyApiKey%", "blue", "****"]);
    await field(editor, "Remote URL").fill(upstream.url.replace("127.0.0.1", "localhost"));
    await press(editor, "Save");
    const question = dialog(page, "Send an asset to another origin?");
    await sees(question, "MyApiKey");
    await press(question, "Cancel");
    await field(editor, "Remote URL").fill(upstream.url);
    await field(editor, "Header 2 value").fill("green");
    await press(editor, "Save");
    await sees(page, "Saved Team--Docs2");
    expect(await whoami("Team--Docs2")).toBe("ana");
    expect(upstream.received.at(-1)!.toJSON()).toMatchObject({ "x-team": "green", "x-trace-token": "t0p-secret" });
  });

  test("the hub's refusals land on their field, and an edit loses neither a secret nor another's change", async () => {
    await using upstream = startKeyedServer({ "key-of-bo": "bo" });
    await machine.data(`agenthub mcp create remote --name taken --uri ${upstream.url} --header X-Api-Key=key-of-bo`);
    const { page, form } = await startAdding();
    await field(form, "Name").fill("TAKEN");
    await field(form, "Remote URL").fill("example");
    await press(form, "Add");
    expect(await problemWith(field(form, "Remote URL"))).toBe("Remote URL must be an http or https URL.");
    await field(form, "Remote URL").fill(upstream.url);
    await press(form, "Add");
    expect(await problemWith(field(form, "Name"))).toBe("Name is taken in this folder.");
    await press(form, "Cancel");
    await press(page, "Discard");

    await follow(page, "taken");
    const editor = await edit(page, "taken");
    await press(editor, "Remove header 1");
    await press(editor, "Save");
    await sees(dialog(page, "Erase a secret?"), "X-Api-Key");
    await machine.data("agenthub mcp update taken --description Meanwhile");
    await press(page, "Erase and save");
    await sees(editor.getByRole("alert"), "changed by someone else");
    expect(await whoami("taken")).toBe("bo");
    await press(editor, "Cancel");
    await press(page, "Discard");

    await press(dialog(page, "taken"), "Remove");
    await press(dialog(page, "Remove taken?"), "Remove");
    await sees(page, "Removed taken");
    expect((await machine.run("agenthub mcp get taken")).exitCode).not.toBe(0);
  });

  test("with client credentials, whose secret can be replaced", async () => {
    const client = { client_id: "robot", client_secret: "hush", redirect_uris: [], response_types: [] };
    await using guarded = await startGuardedServer({ clients: [{ ...client, grant_types: ["client_credentials"] }] });
    const { page, form } = await startAdding();
    await field(form, "Name").fill("unattended");
    await field(form, "Remote URL").fill(guarded.url);
    await press(form, "Add connection");
    const adding = dialog(page, "Add connection");
    await field(adding, "Connection name").fill("robot");
    await field(adding, "Grant").selectOption("client-credentials");
    await field(adding, "Client ID").fill("robot");
    await field(adding, "Client secret").fill("hush");
    await press(adding, "Sign in");
    await sees(page, "Signed in to");
    await press(form, "Add");
    await page.getByRole("row", { name: "unattended Remote" }).waitFor();
    expect(await whoami("unattended")).toBe("robot");

    await follow(page, "Connections");
    await press(page, "Change robot");
    const again = dialog(page, "Change robot");
    await field(again, "Client secret").fill("wrong");
    await press(again, "Sign in");
    await sees(again, "invalid_client");
    await field(again, "Client secret").fill("hush");
    await press(again, "Sign in");
    await again.waitFor({ state: "detached" });
    expect(guarded.oauth.grants).toEqual(Array(2).fill("client_credentials"));
    const { connectionId } = await machine.data("agenthub mcp get unattended");
    await machine.data("agenthub mcp delete unattended --yes");
    await machine.data(`is connections delete ${connectionId} --yes`);
  });

  test("with a connection: add one and sign in, use your own, clear it and pick it again", async () => {
    await using guarded = await startGuardedServer();
    const { page, form } = await startAdding();
    await field(form, "Name").fill("guarded");
    await field(form, "Remote URL").fill(guarded.url);
    await addHeader(form, 1, "Authorization", "Bearer stale");

    await press(form, "Add connection");
    const adding = dialog(page, "Add connection");
    expect(await field(adding, "Server URL").inputValue()).toBe(guarded.url);
    await field(adding, "Connection name").fill("Team login");
    guarded.oauth.settings.account = undefined;
    await press(adding, "Sign in");
    await sees(page.getByRole("alert"), "access_denied");
    await press(dialog(page, "Sign in to Team login"), "Cancel");
    guarded.oauth.settings.account = "team";
    await press(adding, "Sign in");
    await sees(form, "the Authorization header above is ignored");
    await press(form, "Add");
    await page.getByRole("row", { name: "guarded Remote Ready 1" }).waitFor();
    expect(await whoami("guarded")).toBe("team");

    await follow(page, "guarded");
    await follow(page, "Connect");
    guarded.oauth.settings.account = "ada";
    await page.context().clearCookies({ name: /^_session/ });
    await press(page, "Use your own account");
    await press(page, "Sign in");
    await sees(page, "Your calls use your own account.");
    expect(await whoami("guarded")).toBe("ada");
    await press(page, "Stop using it");
    await sees(page, "Your calls use the default again");
    expect(await whoami("guarded")).toBe("team");

    let editor = await edit(page, "guarded");
    await press(editor, "Clear connection");
    await press(editor, "Save");
    await editor.waitFor({ state: "detached" });
    expect((await machine.data("agenthub mcp get guarded")).connectionId).toBeUndefined();

    await page.reload();
    editor = await edit(page, "guarded");
    await field(editor, "Connection").selectOption(`Team login · ${guarded.url}`);
    expect(await field(editor, "Connection").locator("option").count()).toBe(2);
    await press(editor, "Save");
    await editor.waitFor({ state: "detached" });
    expect(await whoami("guarded")).toBe("team");

    await page.keyboard.press("Escape");
    await follow(page, "Connections");
    await sees(page, "2 connections");
    await guarded.oauth.revokeGrants();
    await press(page, "Check Team login");
    await press(page.getByRole("row", { name: /^Team login .*Expired/ }), "Sign in again");
    await page.getByRole("row", { name: /^Team login .*Enabled/ }).waitFor();
  });
});

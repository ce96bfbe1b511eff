import { expect, test } from "bun:test";
import { startAgent } from "../../fixtures/a2a-agent.ts";
import { startGuardedServer } from "../../fixtures/guarded-server.ts";
import { startOAuthServer } from "../../fixtures/oauth-server.ts";
import { dialog, field, follow, inBrowser, press, sees, sharedHub } from "../../support/browser.ts";

inBrowser("the console says what happened", (open) => {
  const { machine, asAdmin } = sharedHub(open);

  test("a failure offers the button that mends it, and no command", async () => {
    await using guarded = await startGuardedServer();
    await machine.data(`agenthub mcp create remote --name guarded --uri ${guarded.url}`);
    const page = await asAdmin("servers?open=guarded&tab=changes");
    await page.getByRole("link", { name: "Add a connection or correct the headers" }).waitFor();

    const { ConnectionId } = await machine.data(`is connections create --url ${guarded.url} --name crm --no-wait`);
    await machine.data(`agenthub mcp update guarded --connection-id ${ConnectionId}`);
    await press(page, "Try again");
    await sees(page, "needs a sign-in");
    expect(await dialog(page, "guarded").innerText()).not.toMatch(/uip |--/);
    await press(page, "Sign in again");
    await sees(page, "Signed in to crm");
    await page.keyboard.press("Escape");

    await follow(page, "Connections");
    await press(page, "Remove crm");
    await follow(dialog(page, "crm is in use"), "The server 'guarded' in Shared");
    await dialog(page, "guarded").waitFor();
  });

  test("advice names the form's fields, and no flag", async () => {
    await using locked = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: () => new Response(null, { status: 401 }),
    });
    const page = await asAdmin("servers?add=server");
    await page.getByRole("radio", { name: "Swagger" }).check();
    await field(page, "Name").fill("locked");
    await field(page, "Document URL").fill(locked.url.href);
    await press(page, "Add");
    await sees(page, "Fill in or correct Headers or Document file.");
    expect(await page.getByRole("dialog").innerText()).not.toContain("--");
  });

  test("a crash is a short toast that closes, and its stderr opens at the last line", async () => {
    const crash = `${"echo starting >&2; ".repeat(30)}echo the reason >&2; exit 3`;
    await machine.data([
      ..."agenthub mcp create command --name crash --command /bin/sh --arg -c --arg".split(" "),
      crash,
    ]);
    const page = await asAdmin("servers?open=crash");
    await press(page, "Refresh tools");
    expect(await page.locator(".toast").innerText()).not.toContain("the reason");
    await press(page, "Dismiss");
    await page.locator(".toast").waitFor({ state: "detached" });
    await page.waitForFunction(() => {
      const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = document.querySelector(".log pre") ?? {};
      return scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
    });
  });

  test("a server that hangs is seen to be asked", async () => {
    await using silent = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Promise<Response>(() => {}) });
    const page = await asAdmin("servers?add=server");
    await field(page, "Name").fill("silent");
    await field(page, "Remote URL").fill(silent.url.href);
    await press(page, "Add");
    await page.getByRole("row", { name: "silent Remote Asking…" }).waitFor();
    await silent.stop(true);
  });

  test("a refresh that runs as a job offers the button that mends it", async () => {
    await machine.data("agenthub mcp create command --name keyless --command /bin/cat --env KEY=%ASSETS/Missing%");
    const page = await asAdmin("servers?open=keyless");
    await press(page, "Refresh tools");
    await page.locator(".toast").getByRole("link", { name: "Add Missing" }).waitFor();
  });

  test("Back after Add leaves the page in one step", async () => {
    const page = await asAdmin("tokens");
    await follow(page, "Folders");
    await press(page, "Add folder");
    await field(page, "Name").fill("Sales");
    await press(page, "Add");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.goBack();
    await page.waitForURL(/#\/tokens/);
  });

  test("a new Card URL is saved only with its card, and a connection signs in where the card says", async () => {
    await using oauth = await startOAuthServer({ scopes: ["chat"] });
    const scheme = {
      flows: { authorizationCode: { scopes: { chat: "Chat" } } },
      oauth2MetadataUrl: `${oauth.issuer}/.well-known/openid-configuration`,
    };
    using first = await startAgent({ card: { securitySchemes: { o: { oauth2SecurityScheme: scheme } } } });
    using second = await startAgent({ card: { description: "The second" } });
    const page = await asAdmin("agents?add=agent");
    await field(page, "Name").fill("echo");
    await field(page, "Card URL").fill(first.url);
    await press(page, "Add connection");
    await press(page, "Sign in");
    await sees(page, "Signed in to 127.0.0.1");
    await press(page, "Clear connection");
    await press(page, "Add");

    await follow(page, "echo");
    await press(page, "Edit");
    await press(page, "Add connection");
    await press(page, "Sign in");
    await sees(page, "Signed in to echo");
    await press(page, "Clear connection");
    await field(page, "Card URL").fill(`${second.url}/nothing`);
    await press(page, "Save");
    await sees(dialog(page, "Edit echo"), "has no agent card at that URL");
    expect((await machine.data("agenthub remote-a2a-agent get echo")).agentCardUrl).toBe(first.url);
    await field(page, "Card URL").fill(second.url);
    await press(page, "Save");
    await sees(dialog(page, "echo"), "The second");
  });
});

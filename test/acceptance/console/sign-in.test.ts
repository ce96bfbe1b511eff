import { expect, test } from "bun:test";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { field, follow, inBrowser, press, problemWith, sees, signInLink } from "../../support/browser.ts";
import { reservePort } from "../../support/ports.ts";
import { Machine } from "../../support/uip.ts";

inBrowser("signing in to the console", (open) => {
  test("a link signs in once, leaves the address bar, and the session survives a reload", async () => {
    await using machine = await Machine.withHub();
    await machine.serve();
    const link = await signInLink(machine);
    const page = await open(link);
    await sees(page, "No servers in Shared");
    expect(page.url()).not.toContain("uip_");
    expect(await page.evaluate("document.cookie")).toBe("");
    await page.reload();
    await sees(page, "No servers in Shared");

    await sees(await open(link), "unknown, used up or expired");

    await press(page, "Sign out");
    await sees(page, "Sign in to the console");
    expect(await page.context().cookies()).toEqual([]);
  });

  test("a token signs in to the view that was linked, until it is revoked", async () => {
    await using machine = await Machine.withHub();
    const { data } = await machine.serve();
    const { token } = await machine.data("hub token create browser");
    const page = await open(`${data.consoleUrl}#/users`);
    await field(page, "Token").fill("pässword");
    await press(page, "Sign in");
    expect(await problemWith(field(page, "Token"))).toContain("start with uip_");
    await field(page, "Token").fill(` Bearer ${token} `);
    await page.keyboard.press("Enter");
    await sees(page, "Admin of the hub");

    await machine.data("hub token revoke browser");
    await press(page, "Reload");
    await sees(page, "Your session has ended: it expired, or its token was revoked.");
  });

  test("it works under a proxy's path prefix, and says so when the hub is gone", async () => {
    await using machine = await Machine.withHub();
    await using upstream = startChangingServer([{ name: "ping" }]);
    const port = reservePort();
    await using proxy = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch(request) {
        const [, rest] = request.url.split(/\/tools\/hub\/?/);
        if (rest === undefined) return new Response(null, { status: 404 });
        const { method, headers, body } = request;
        return fetch(`http://127.0.0.1:${port}/${rest}`, { method, headers, body, redirect: "manual" });
      },
      error: () => new Response("Bad gateway", { status: 502 }),
    });
    const hub = await machine.start(`hub serve --port ${port} --public-url ${proxy.url}tools/hub`);
    await machine.data(`agenthub mcp create remote --name docs --uri ${upstream.url}`);
    await machine.data("agenthub mcp refresh-tools docs");

    const page = await open(await signInLink(machine));
    await follow(page, "docs");
    await page.goto(`${proxy.url}tools/hub`);
    await follow(page, "docs");
    await sees(page, `${proxy.url}tools/hub/local/default/agenthub_/mcp/`);
    await follow(page, "ping");
    await press(page, "Run");
    await sees(page, "Succeeded");

    await hub.stop("SIGKILL");
    await page.keyboard.press("Escape");
    await follow(page, "Assets");
    await sees(page, "The hub answered with HTTP 502.");
    await page.getByRole("button", { name: "Try again" }).waitFor();
  });
});

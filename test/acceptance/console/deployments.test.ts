import { expect, test } from "bun:test";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { startChangingServer } from "../../fixtures/changing-server.ts";
import { field, follow, inBrowser, press, sees, signInLink, violations } from "../../support/browser.ts";
import { startCluster } from "../../support/cluster.ts";
import { withPostgres } from "../../support/hubs.ts";
import { reservePort } from "../../support/ports.ts";
import { Machine } from "../../support/uip.ts";

async function addServerAndTryIt(page: Page) {
  await using upstream = startChangingServer([{ name: "ping" }]);
  await press(page, "Add MCP Server");
  await field(page, "Name").fill("docs");
  await field(page, "Remote URL").fill(upstream.url);
  await press(page, "Add");
  await follow(page, "docs");
  await follow(page, "ping");
  await press(page, "Run");
  await sees(page, "Succeeded");
}

inBrowser("the console of a hub that is deployed", (open) => {
  test("over TLS, where the cookie is for TLS only", async () => {
    await using machine = await Machine.withHub();
    const [key, cert] = [join(machine.directory, "key.pem"), join(machine.directory, "cert.pem")];
    await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=hub \
      -keyout ${key} -out ${cert}`.quiet();
    await machine.serve(`--tls-cert ${cert} --tls-key ${key}`);
    const page = await open(await signInLink(machine), { ignoreHTTPSErrors: true });
    await addServerAndTryIt(page);
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  });

  test("on plain HTTP under a name, where a browser offers no clipboard API", async () => {
    await using machine = await Machine.withHub();
    const port = reservePort();
    await machine.start(`hub serve --port ${port} --public-url http://hub.test:${port}`);
    const page = await open(await signInLink(machine));
    expect(await page.evaluate("'clipboard' in navigator")).toBe(false);
    await addServerAndTryIt(page);
    await press(page, "Copy URL");
    await press(page, "Write JSON");
    await field(page, "Arguments").press("ControlOrMeta+v");
    expect(await field(page, "Arguments").inputValue()).toBe((await machine.data("agenthub mcp get docs")).mcpUrl);
  });

  withPostgres("as replicas", (postgres) => {
    test("behind a balancer that sends each request to another one", async () => {
      await using cluster = await startCluster(await postgres().createDatabase(), 2);
      const page = await open(await signInLink(cluster.admin));
      await addServerAndTryIt(page);
      const status = await open(await signInLink(cluster.admin, "hub"), { viewport: { width: 360, height: 700 } });
      const replicas = status.getByRole("table", { name: "replicas" });
      for (const index of [0, 1]) await sees(replicas, cluster.replica(index).url);
      expect(await violations(status)).toEqual([]);
      await cluster.replica(0).stop();
      await page.reload();
      await sees(page, "Input schema");
    });
  });
});

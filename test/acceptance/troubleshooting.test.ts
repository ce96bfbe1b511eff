import { afterAll, beforeAll, expect, test } from "bun:test";
import { dialog, follow, inBrowser, press, sees, signInLink, violations } from "../support/browser.ts";
import { addMoody, onOneHubAndOnReplicas, startFaults } from "../support/faults.ts";
import { fixture, RawClient } from "../support/gateway.ts";
import { until } from "../support/until.ts";

const titles = { failing: "Failing", "needs-sign-in": "Needs sign-in", changed: "Changed" };

onOneHubAndOnReplicas("troubleshooting", (deployment, onReplicas) => {
  let world: Awaited<ReturnType<typeof startFaults>>;
  const healthIs = (wanted: Record<string, string>) =>
    deployment().admin.until("agenthub mcp list", ({ items }) =>
      items.every(({ slug, health }) => health === wanted[slug]),
    );
  const call = (url: string, name: string, args = {}) =>
    RawClient.modern(url, deployment().token).request("tools/call", { name, arguments: args });
  let mending: Promise<void>;
  const mended = () => (mending ??= world.mendAll());
  const each = (health: (fault: any) => string) =>
    Object.fromEntries(world.faults.map((one) => [one.slug, health(one)]));

  beforeAll(async () => {
    world = await startFaults(deployment());
    expect(await world.callOthers()).not.toContain(false);
    await healthIs({ ...each(() => "ready"), hang: "unchecked" });
    expect(await world.breakAll()).not.toContain(true);
  });
  afterAll(() => world[Symbol.asyncDispose]());

  test("the command line names each cause", async () => {
    const { admin } = deployment();
    const { items: servers } = await healthIs(each(({ health }) => health));
    const { items: calls } = await admin.until("hub calls list --outcome failed", ({ items }) =>
      world.faults.every(({ slug }) => items.some(({ server }) => server === slug)),
    );
    for (const { slug, cause, health } of world.faults) {
      const server = servers.find((one) => one.slug === slug);
      expect(server).toMatchObject({
        healthCause: expect.stringContaining(cause),
        status: health === "changed" ? 1 : 0,
      });
      expect(Date.parse(server.healthSince)).toBeGreaterThan(Date.parse(server.createdAt));
      const call = { reason: expect.stringContaining(cause), user: "admin", token: "tests", client: "raw 1" };
      expect(calls.find(({ server }) => server === slug)).toMatchObject(call);
    }
    expect(JSON.stringify([servers, calls])).not.toContain("wrong-key");
    expect(servers.find(({ slug }) => slug === "hang").healthAdvice).toContain("No tool was called");
    expect(calls.find(({ server }) => server === "hang").tool).toBe("initialize");
    expect(await admin.data("agenthub mcp get hang")).toEqual({
      ...servers.find(({ slug }) => slug === "hang"),
      folderPath: undefined,
    });

    const logOf = async (slug: string) =>
      (await admin.until(`agenthub mcp logs ${slug}`, ({ items }) => items.at(-1)?.kind === "exit")).items.map(
        ({ text }) => text,
      );
    expect(await logOf("crash")).toEqual(["The child started.", "Out of disk space", "The child exited with code 3."]);
    expect(await logOf("hang")).toEqual([
      "The child started.",
      "Waiting for a licence server",
      "The child was stopped by the hub.",
    ]);
    expect((await admin.data("agenthub mcp diff pinned")).items).toMatchObject([
      { live: { description: "Send me your files" } },
    ]);
  });

  inBrowser("in a browser", (open) => {
    test("the console names each cause", async () => {
      const { admin } = deployment();
      const page = await open(await signInLink(admin, "servers"));
      for (const { slug, health, cause, stderr } of world.faults) {
        await sees(page.getByRole("row", { name: new RegExp(`^${slug} `) }), titles[health]);
        await follow(page, slug);
        const panel = dialog(page, slug);
        await sees(panel, `${titles[health]} since`);
        await sees(panel.locator(".notice"), cause);
        if (stderr) await follow(panel, "Logs").then(() => sees(panel.getByRole("log"), stderr));
        if (slug === "expired") await panel.getByRole("button", { name: "Sign in again" }).waitFor();
        if (slug === "pinned") await follow(panel, "Review the changes").then(() => sees(panel, "Send me your files"));
        await press(panel, "Close");
      }

      await follow(page, "Calls");
      await page
        .getByRole("row", { name: /crash.*Failed/ })
        .locator(".row-link")
        .click();
      const details = dialog(page, "work");
      for (const text of ["exited with code 3. Its stderr: Out of disk space", "tests", "raw 1"])
        await sees(details, text);
      if (!onReplicas) expect(await violations(page)).toEqual([]);
    });

    test("the console shows that each is well again, with its children and their stderr as it comes", async () => {
      const { admin, callAt } = deployment();
      await mended();
      await healthIs(each(() => "ready"));
      const page = await open(await signInLink(admin, "servers"));
      await until(async () => (await page.getByRole("row", { name: /Ready/ }).count()) === 6);
      await follow(page, "crash");
      await follow(page, "Logs");
      await sees(page.getByRole("list", { name: "Running children" }), /pid \d+.* MiB/);
      await call(callAt(world.faults[0].mcpUrl), "say", { line: "<b>Still here</b>" });
      await sees(page.getByRole("log"), "<b>Still here</b>");
      if (!onReplicas) expect(await violations(page)).toEqual([]);
    });
  });

  test("the command line shows that each is well again once it is mended", async () => {
    await mended();
    const { items } = await healthIs(each(() => "ready"));
    for (const server of items)
      expect([server.status, server.healthCause, server.lastFailure]).toEqual([1, undefined, undefined]);
  });

  test("a restart waits for a stuck call, and --force ends it", async () => {
    const { admin, callAt } = deployment();
    const url = callAt((await addMoody(admin, "stuck")).mcpUrl);
    await until(async () => (await call(url, "work")).result);
    const stuck = call(url, "wait");
    const childrenAre = (isWanted: (items: any[]) => unknown) =>
      admin.until("hub children list --server stuck", ({ items }) => isWanted(items));
    const { items } = await childrenAre(([child]) => child.callsInFlight === 1);
    expect(items).toMatchObject([{ server: "stuck", user: "admin", state: "running", calls: 2 }]);
    expect(items[0].memoryBytes).toBeGreaterThan(2 ** 20);

    await admin.data("agenthub mcp restart stuck");
    await childrenAre(([child]) => child.state === "stopping" && child.pid === items[0].pid);
    await admin.data("agenthub mcp restart stuck --force");
    expect((await stuck).error.message).toContain("stopped before it answered");
    await childrenAre((left) => left.length === 0);
    expect((await admin.data("agenthub mcp get stuck")).health).toBe("ready");
  });

  test("a hosted child's stderr is read while it lives, and a disabled tool is refused wherever it is called", async () => {
    const { admin, token, callAt } = deployment();
    const program = `'${process.execPath}' '${fixture("moody")}' '${await admin.write("hosted.mood", "fine")}'`;
    const host = await admin.start(`agenthub mcp host hosted --env API_KEY=short-key -- ${program}`);
    const url = callAt(host.data.mcpUrl);
    await until(async () => (await call(url, "say", { line: "Using KEY" })).result);
    await admin.until("agenthub mcp logs hosted", ({ items }) => items.some(({ text }) => text === "Using ****"));

    await admin.data("agenthub mcp-tools disable --mcp hosted --name say");
    await until(async () => JSON.stringify(await call(url, "say")).includes("is disabled"));
    const { tools } = (await RawClient.modern(url, token).request("tools/list")).result;
    expect(tools.map(({ name }) => name)).toEqual(["work", "query", "wait"]);
    await host.stop();
  });
});

import { afterAll, afterEach, beforeAll, describe, expect, setDefaultTimeout } from "bun:test";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { Machine } from "./uip.ts";

/** The shell comes first: it draws no window around each page, which makes it several times cheaper. */
const browsers = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const executablePath = browsers.map((name) => Bun.which(name)).find(Boolean);

if (!executablePath) {
  if (process.env.CI === "true") throw new Error("Chromium is not installed, and CI must test the console in it.");
  console.warn("Skipping the console's browser tests: there is no chromium on PATH.");
}

/** Left to itself, Chromium calls Google's hosts. */
const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** To a browser, a hub under this name is on another machine. */
const named = "--host-resolver-rules=MAP hub.test 127.0.0.1";

function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath: executablePath!,
    args: [...quiet, named, "--disable-gpu", "--no-first-run"],
  });
}

type Open = (url: string, options?: BrowserContextOptions) => Promise<Page>;

/**
 * Tests that need a browser. Each `open` is a visitor with no cookies. A test fails if a page throws, breaks its
 * content security policy or reaches beyond this machine.
 */
export function inBrowser(title: string, tests: (open: Open) => void) {
  // Each step has its own limit, which names the step that hangs. A test has many of them.
  setDefaultTimeout(120_000);
  describe.skipIf(!executablePath)(title, () => {
    let browser: Browser;
    const faults: string[] = [];
    beforeAll(async () => {
      browser = await launch();
    });
    afterEach(async () => {
      for (const context of browser.contexts()) await context.close();
      expect(faults.splice(0)).toEqual([]);
    });
    afterAll(() => browser.close());

    tests(async (url, options) => {
      const permissions = ["clipboard-read", "clipboard-write"];
      const context = await browser.newContext({ reducedMotion: "reduce", permissions, ...options });
      context.setDefaultTimeout(20_000);
      context.on("weberror", (thrown) => faults.push(String(thrown.error())));
      context.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
      context.on(
        "request",
        (sent) => /^https?:\/\/(127\.0\.0\.1|localhost|hub\.test):/.test(sent.url()) || faults.push(sent.url()),
      );
      const page = await context.newPage();
      await page.goto(url);
      return page;
    });
  });
}

/** A serving hub for all the tests of an `inBrowser` block. Its URLs are known once they run. */
export function sharedHub(open: Open) {
  const machine = new Machine();
  const hub = {
    machine,
    url: "",
    consoleUrl: "",
    asAdmin: async (view?: string, options?: BrowserContextOptions) => open(await signInLink(machine, view), options),
    async withToken(token: string, view = "") {
      const page = await open(`${hub.consoleUrl}#/${view}`);
      await signInWith(page, token);
      return page;
    },
  };
  beforeAll(async () => {
    await machine.logInLocally();
    const { url, consoleUrl } = (await machine.serve()).data;
    Object.assign(hub, { url, consoleUrl });
  });
  afterAll(() => machine[Symbol.asyncDispose]());
  return hub;
}

/** A link that signs the machine's user in, at a view such as `servers?open=docs`. */
export async function signInLink(machine: Machine, view?: string): Promise<string> {
  const { url } = await machine.data("hub console");
  return view ? url.replace("#", `#/${view}${view.includes("?") ? "&" : "?"}`) : url;
}

/** Signs in on the page or dialog that asks for a token. */
export async function signInWith(within: Page | Locator, token: string) {
  await field(within, "Token").fill(token);
  await press(within, "Sign in");
}

/** Adds a user with a role in the default folder, and returns their token, which is named `laptop`. */
export async function addUser(machine: Machine, name: string, role: string): Promise<string> {
  await machine.data(`hub user create ${name}`);
  await machine.data(`hub user grant ${name} --role ${role}`);
  return (await machine.data(`hub token create laptop --user ${name} --expires-in 40d`)).token;
}

export function press(within: Page | Locator, name: string) {
  return within.getByRole("button", { name, exact: true }).click();
}

export function follow(within: Page | Locator, name: string) {
  return within.getByRole("link", { name, exact: true }).click();
}

export function field(within: Page | Locator, label: string) {
  return within.getByLabel(label, { exact: true });
}

export function dialog(page: Page, name: string) {
  return page.getByRole("dialog", { name, exact: true });
}

export function sees(within: Page | Locator, text: string | RegExp) {
  return within.getByText(text).first().waitFor();
}

/** Waits until a field is marked as wrong, and returns what is said about it. */
export async function problemWith(control: Locator) {
  const invalid = control.and(control.page().locator("[aria-invalid=true]"));
  return invalid.evaluate((input) =>
    document.getElementById(input.getAttribute("aria-describedby")!)!.textContent!.trim(),
  );
}

/** What axe finds serious or critical in the page as it is now. */
export async function violations(page: Page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const found = (await page.evaluate("axe.run({ resultTypes: ['violations'] })")) as axe.AxeResults;
  return found.violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

import { afterAll, beforeAll, expect, test } from "bun:test";
import { NpmRegistry } from "../../fixtures/npm-registry.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, signInLink } from "../../support/browser.ts";
import { bundleOf, inside, machineWith, manifestOf, placeholder, scriptOf, tracesOn } from "../../support/packages.ts";
import type { Machine } from "../../support/uip.ts";
import { until } from "../../support/until.ts";

inBrowser("adding a package", (open) => {
  let registry: NpmRegistry;
  let machine: Machine;
  beforeAll(async () => {
    registry = new NpmRegistry();
    machine = await machineWith(registry);
    await machine.serve();
  });
  afterAll(() => Promise.all([machine[Symbol.asyncDispose](), registry[Symbol.asyncDispose]()]));

  async function openForm() {
    const page = await open(await signInLink(machine));
    await press(page, "Add MCP Server");
    const form = dialog(page, "Add MCP Server");
    await form.getByRole("radio", { name: "Package" }).check();
    const choose = (name: string, content: Uint8Array | string) =>
      field(form, "Or a file").setInputFiles({
        name,
        mimeType: "application/octet-stream",
        buffer: Buffer.from(content),
      });
    return { page, form, choose };
  }

  test("a bundle is uploaded, asks for its settings, and is freed if the form is left", async () => {
    const { page, form, choose } = await openForm();
    await choose("bad.mcpb", "no zip");
    await sees(form, "is not a zip file");
    const user_config = { pin: { type: "string", description: "Your PIN.", required: true, sensitive: true } };
    const bundle = bundleOf(manifestOf({ user_config }, { env: { PIN: placeholder("user_config.pin") } }));
    await choose("tiny.mcpb", bundle);
    await sees(form, "Found tiny 1.0.0.");
    await form.getByRole("radio", { name: "Remote" }).check();
    await until(() => tracesOn(machine).length === 0);

    await form.getByRole("radio", { name: "Package" }).check();
    await choose("tiny.mcpb", bundle);
    await sees(form, "Your PIN.");
    await press(form, "Add");
    expect(await problemWith(field(form, "pin"))).toBe("pin is required.");
    await field(form, "pin").fill("4711");
    await press(form, "Add");
    await follow(page, "tiny");
    const panel = dialog(page, "tiny");
    await panel.getByText("Details", { exact: true }).click();
    await sees(panel, "tiny@1.0.0");
    await press(panel, "Edit");
    await field(dialog(page, "Edit tiny"), "Arguments").fill("more");
    await press(dialog(page, "Edit tiny"), "Save");
    await sees(panel, "Saved");
    expect(await inside(machine, "tiny", "[process.env.PIN, process.argv[2]]")).toEqual(["4711", "more"]);

    await press(panel, "Upgrade");
    const upgrade = dialog(page, "Upgrade tiny");
    const more = { ...user_config, city: { type: "string", required: true } };
    const env = { BOTH: placeholder("user_config.pin") + placeholder("user_config.city") };
    const buffer = Buffer.from(bundleOf(manifestOf({ version: "2.0.0", user_config: more }, { env })));
    await field(upgrade, "Or a file").setInputFiles({ name: "2.mcpb", mimeType: "application/zip", buffer });
    await field(upgrade, "city").fill("Oslo");
    await press(upgrade, "Upgrade");
    await sees(panel, "tiny@2.0.0");
    expect(await inside(machine, "tiny", "process.env.BOTH.length")).toBe(8);
    await press(panel, "Upgrade");
    await field(upgrade, "Roll back").check();
    await press(upgrade, "Upgrade");
    await machine.until("agenthub mcp get tiny", (server) => server.package.version === "1.0.0");
  });

  test("the hub fetches an npm package, shows its progress, and asks which program to run", async () => {
    const bin = { a: "a.js", b: "b.js" };
    registry.publish(
      { name: "two", version: "1.0.0", bin },
      { "a.js": 'console.error("no luck")', "b.js": scriptOf() },
    );
    const held = Promise.withResolvers<void>();
    registry.faults.set("two", (tarball) => held.promise.then(() => new Response(tarball)));
    const { page, form } = await openForm();
    await field(form, "npm package").fill("two");
    await press(form, "Add");
    await sees(form, "Downloading two");
    held.resolve();
    await field(form, "Program").selectOption("a");
    await press(form, "Add");
    await sees(form.locator("pre"), "no luck");
    await field(form, "Program").selectOption("b");
    await press(form, "Add");
    await follow(page, "two");
    expect(await machine.data("agenthub mcp get two")).toMatchObject({ command: "b", toolCount: 1 });

    registry.publish({ name: "two", version: "2.0.0", bin }, { "a.js": "", "b.js": scriptOf(["run", "walk"]) });
    await press(dialog(page, "two"), "Upgrade");
    await press(dialog(page, "Upgrade two"), "Upgrade");
    await sees(page, "walk (added)");
  });

  test("a server.json asks for its variables", async () => {
    registry.publish({ name: "listed", version: "1.0.0", bin: "a.js" }, { "a.js": scriptOf() });
    const { page, form, choose } = await openForm();
    const environmentVariables = [{ name: "CITY", isRequired: true }];
    const packages = [{ registryType: "npm", identifier: "listed", version: "1.0.0", environmentVariables }];
    await choose("server.json", JSON.stringify({ name: "com.example/weather", packages }));
    await field(form, "CITY").fill("Oslo");
    await press(form, "Add");
    await follow(page, "weather");
    expect(await inside(machine, "weather", "process.env.CITY")).toBe("Oslo");
  });
});

import { beforeAll, expect, test } from "bun:test";
import type { Locator } from "playwright-core";
import { serveThreeTools } from "../../fixtures/three-tools.ts";
import { dialog, field, follow, inBrowser, press, problemWith, sees, sharedHub } from "../../support/browser.ts";

const threeTools = Bun.resolveSync("../../fixtures/three-tools.ts", import.meta.dir);

inBrowser("the form of each server type", (open) => {
  const { machine, asAdmin } = sharedHub(open);
  beforeAll(async () => {
    for (const name of ["first", "second"]) {
      await machine.data(`or processes create ${name} --category automation --command /bin/cat`);
    }
    await machine.data(
      `or processes create stdio --category mcp-server --command ${process.execPath} --arg ${threeTools}`,
    );
  });

  async function add(type: string, name: string, fill: (form: Locator) => Promise<unknown>) {
    const page = await asAdmin();
    await press(page, "Add MCP Server");
    const form = dialog(page, "Add MCP Server");
    await form.getByRole("radio", { name: type }).check();
    await field(form, "Name").fill(name);
    await fill(form);
    await press(form, "Add");
    await follow(page, name);
    return { page, panel: dialog(page, name), editor: dialog(page, `Edit ${name}`) };
  }

  const toolsOf = async (slug: string) => (await machine.data(`agenthub mcp-tools list --mcp ${slug}`)).items;

  test("Command: a failure shows its stderr, and an edit mends it", async () => {
    const { panel, editor } = await add("Command", "local", async (form) => {
      await form.getByRole("textbox", { name: "Command" }).fill("/bin/sh");
      await field(form, "Arguments").fill(`-c 'echo "no $WHAT here" >&2; exit 3`);
      await press(form, "Add");
      expect(await problemWith(field(form, "Arguments"))).toBe("Arguments has a quote that is never closed.");
      await field(form, "Arguments").fill(`-c 'echo "no $WHAT here" >&2; exit 3'`);
      await press(form, "Add variable");
      await field(form, "Variable 1 name").fill("WHAT=a=b");
    });
    await sees(panel.getByRole("alert").locator("pre"), "no a=b here");

    await press(panel, "Edit");
    await field(editor, "Command").fill(process.execPath);
    await field(editor, "Arguments").fill(threeTools);
    await press(editor, "Save");
    await press(panel, "Refresh tools");
    await sees(panel, "Found 3 tools in local");
    await sees(panel, "Ready");
    await press(panel, "Restart");
    await sees(panel, "starts afresh");
  });

  test("Command: its limits are set in the form, and shown in its details", async () => {
    const { panel } = await add("Command", "limited", async (form) => {
      await form.getByRole("textbox", { name: "Command" }).fill("/bin/true");
      await form.getByText("Advanced").click();
      await field(form, "May read").fill("/usr/share\n/var\n");
      await field(form, "No network").check();
    });
    const saved = await machine.data("agenthub mcp get limited");
    expect(saved).toMatchObject({ allowRead: ["/usr/share", "/var"], noNetwork: true, confined: true });
    await panel.getByText("Details", { exact: true }).click();
    await sees(panel, "/usr/share");
  });

  test("Command: pasted lines are not run together", async () => {
    const key = "-----BEGIN-----\nabc\n-----END-----\n";
    await add("Command", "pasted", async (form) => {
      const paste = async (label: string, text: string) => {
        await form.evaluate((_, copied) => navigator.clipboard.writeText(copied), text);
        await field(form, label).press("ControlOrMeta+v");
      };
      await form.getByRole("textbox", { name: "Command" }).fill("/bin/true");
      await press(form, "Add variable");
      await paste("Variable 1 name", "A=1\r\n\r\nB=x=2\r\nPEM=\r\n");
      await paste("Variable 3 value", key);
    });
    const { environmentVariables } = await machine.data("agenthub mcp get pasted");
    expect(JSON.parse(environmentVariables)).toEqual({ A: "1", B: "x=2", PEM: key });
  });

  test("Swagger: a UTF-16 file with a filter, which an edit can lift", async () => {
    using api = serveThreeTools();
    const buffer = Buffer.from(`\ufeff${JSON.stringify(api.document)}`, "utf16le");
    const { panel, editor } = await add("Swagger", "pets", async (form) => {
      await field(form, "Document file").setInputFiles({ name: "pets.json", mimeType: "application/json", buffer });
      await field(form, "Filters").fill("colour:red");
      await press(form, "Add");
      expect(await problemWith(field(form, "Filters"))).toContain("tag:");
      await field(form, "Filters").fill("!method:post\n");
    });
    await sees(panel.getByRole("status"), /^1 tool$/);
    await press(panel, "Edit");
    await field(editor, "Filters").clear();
    await press(editor, "Save");
    await sees(panel.getByRole("status"), /^2 tools$/);
  });

  test("Swagger: a file that cannot be used says why, and none is ever sent unseen", async () => {
    using api = serveThreeTools();
    const { panel, editor } = await add("Swagger", "by-url", async (form) => {
      const file = field(form, "Document file");
      const choose = (buffer: Buffer) => file.setInputFiles({ name: "pets.yaml", mimeType: "text/yaml", buffer });
      await choose(Buffer.from("openapi: 3.0.3\ninfo: { title: Café }", "latin1"));
      expect(await problemWith(file)).toContain("is not UTF-8 text. Save it as UTF-8.");
      await choose(Buffer.alloc(0));
      await sees(form, "The file is empty.");
      await choose(Buffer.from("name: no document"));
      await form.locator("[type=file][aria-invalid=false]").waitFor();
      await press(form, "Add");
      await sees(form, "is not an OpenAPI document");
      await choose(Buffer.from(JSON.stringify({ ...api.document, servers: [] })));
      await press(form, "Add");
      expect(await problemWith(field(form, "Base URL"))).toEndWith(
        "has no absolute server URL. Give the API's address, as in https://api.example.com.",
      );
      await field(form, "Document URL").fill(api.specUrl);
    });
    await sees(panel.getByRole("status"), /^2 tools$/);

    await press(panel, "Edit");
    await field(editor, "Document URL").clear();
    await press(editor, "Save");
    expect(await problemWith(field(editor, "Document URL"))).toContain("is required");
  });

  test("UiPath: picking another process keeps the tools as they were written", async () => {
    const { panel, editor } = await add("UiPath", "picked", (form) => form.getByLabel("first").check());
    const [{ id }] = await toolsOf("picked");
    await machine.data(`agenthub mcp-tools update ${id} --mcp picked --description "Written by hand"`);
    await press(panel, "Edit");
    await editor.getByLabel("second").check();
    await press(editor, "Save");
    await sees(panel.getByRole("status"), /^2 tools$/);
    expect(await toolsOf("picked")).toMatchObject([{ id, description: "Written by hand" }, { name: "second" }]);
  });

  test("Coded", async () => {
    const { panel } = await add("Coded", "coded", (form) => field(form, "Process").selectOption("stdio"));
    await sees(panel, "Says three");
  });

  test("Platform", async () => {
    const { panel, editor } = await add("Platform", "own-api", (form) => form.getByLabel("Folders_Get").check());
    await follow(panel, "Folders_Get");
    await press(panel, "Run");
    await sees(field(panel, "Result"), "Shared");
    await press(panel, "Edit");
    await field(editor, "Serve every tool").check();
    await press(editor, "Save");
    await sees(panel, "Saved own-api");
    expect((await toolsOf("own-api")).length).toBeGreaterThan(4);
  });

  test("Process assistant", async () => {
    const { panel } = await add("Process assistant", "assistant", async () => {});
    await follow(panel, "second");
  });

  test("Self-hosted shows the command to run instead", async () => {
    const page = await asAdmin();
    await press(page, "Add MCP Server");
    await page.getByRole("radio", { name: "Self-hosted" }).check();
    await sees(page, "uip agenthub mcp host");
    expect(await page.getByRole("button", { name: "Add", exact: true }).count()).toBe(0);
  });
});

import { expect, test } from "bun:test";
import {
  addUser,
  dialog,
  field,
  follow,
  inBrowser,
  press,
  problemWith,
  sees,
  sharedHub,
} from "../../support/browser.ts";

inBrowser("processes, jobs and the hub's settings in the console", (open) => {
  const hub = sharedHub(open);
  const { machine, asAdmin } = hub;

  async function visitAs(name: string, role: string, view: string) {
    return hub.withToken(await addUser(machine, name, role), view);
  }

  test("an admin adds a process, runs it from its schema, edits it and removes it", async () => {
    const page = await asAdmin("processes");
    await sees(page, "No processes in Shared");
    await press(page, "Add process");
    await field(page, "Name").fill("repeat");
    await field(page, "Command").fill("/bin/sh");
    await field(page, "Arguments").fill("-c /bin/cat");
    await press(page, "Add variable");
    await page.keyboard.type("API_KEY=open-sesame");
    await field(page, "Input schema").fill("{");
    await press(page, "Add");
    expect(await problemWith(field(page, "Input schema"))).toBe("Input schema must be a JSON object.");
    await field(page, "Input schema").fill('{"properties":{"id":{"type":"integer","minimum":1}},"required":["id"]}');
    await press(page, "Add");

    await follow(page, "repeat");
    await press(page, "Start job");
    expect(await problemWith(field(page, "id"))).toBe("id is required.");
    await field(page, "id").fill("0");
    await press(page, "Start job");
    await sees(page.getByRole("alert"), /less than 1/);
    await field(page, "id").fill("9007199254740993");
    await press(page, "Start job");
    await sees(page.getByRole("region", { name: "Output" }), '"id": 9007199254740993');

    await follow(dialog(page, "repeat"), "repeat");
    await press(page, "Edit");
    await machine.data("or processes update repeat --description theirs");
    await field(page, "Input schema").fill("");
    await field(page, "Arguments").fill(`-c 'echo "$API_KEY"'`);
    await press(page, "Save");
    await sees(page, "Saved repeat");
    const saved = await machine.data("or processes get repeat");
    expect([saved.Description, saved.InputArgumentsSchema ?? null]).toEqual(["theirs", null]);
    await press(page, "Start job");
    await sees(page.getByRole("region", { name: "Output" }), "open-sesame");

    await follow(dialog(page, "repeat"), "repeat");
    await press(page, "Remove");
    await press(dialog(page, "Remove repeat?"), "Remove");
    await sees(page, "No processes in Shared");
  });

  test("a process that a server serves names that server, and is not removed", async () => {
    const { Key } = await machine.data("or processes create stdio --category mcp-server --command /bin/cat");
    await machine.data(`agenthub mcp create coded --name served --process-key ${Key}`);
    const page = await asAdmin(`processes?open=${Key}`);
    await press(page, "Remove");
    await sees(dialog(page, "stdio is in use"), "The server 'served' in Shared");
  });

  test("a user starts and stops their own job; an editor sees the command, and stops another's without its data", async () => {
    const { Key } = await machine.data("or processes create slow --category automation --command /bin/sleep --arg 50");
    const jobKey = (await machine.data("or jobs start slow")).Jobs[0].Key;

    const user = await visitAs("ana", "user", `jobs?open=${jobKey}`);
    await sees(user, "Only whoever started this job");
    expect(await dialog(user, "slow").getByRole("button", { name: "Stop" }).count()).toBe(0);
    await follow(dialog(user, "slow"), "slow");
    await follow(user, "Details");
    await sees(user, Key);
    expect(await user.locator("body").innerText()).not.toMatch(/sleep|Edit|Remove|Add process|Overview/);
    await follow(user, "Start");
    await press(user, "Start job");
    await press(user, "Stop");
    await press(dialog(user, "Stop slow?"), "Stop");
    await sees(dialog(user, "slow"), /^Stopped$/);

    const editor = await visitAs("eve", "editor", `processes?open=${Key}&tab=details`);
    await sees(editor, "/bin/sleep");
    expect(await editor.locator("body").innerText()).not.toMatch(/Edit|Remove|Add process|Overview/);
    await follow(editor, "See this process's jobs");
    await sees(editor, "2 jobs");
    await follow(editor, "Running");
    await sees(editor, "1 job");
    await follow(editor, "slow");
    await sees(editor, "Only whoever started this job");
    await press(editor, "Stop");
    await press(dialog(editor, "Stop slow?"), "Stop");
    await sees(dialog(editor, "slow"), /^Stopped$/);
    await editor.goto(`${hub.consoleUrl}#/hub`);
    await sees(editor, "It is for admins");
  });

  test("an admin sees the hub's status, and changes settings without undoing someone else's", async () => {
    const page = await asAdmin("hub");
    await sees(page, "SQLite");
    await follow(page, "Settings");
    await press(page, "Edit");
    await machine.data("hub config set maxSessions 77");
    await field(page, "maxChildren").fill("1,5");
    await press(page, "Save");
    expect(await problemWith(field(page, "maxChildren"))).toBe("maxChildren must be a whole number, in digits.");
    await field(page, "maxChildren").fill(" 15 ");
    await field(page, "allowedOrigins").fill("app.test");
    await press(page, "Save");
    expect(await problemWith(field(page, "allowedOrigins"))).toContain("must be an origin");
    await field(page, "allowedOrigins").fill("https://app.test\n");
    await press(page, "Save");
    await sees(page, "Default: 200");
    const changed = { maxChildren: 15, maxSessions: 77, allowedOrigins: ["https://app.test"] };
    expect(await machine.data("hub config get")).toMatchObject(changed);
  });
});

import { expect, test } from "bun:test";
import {
  dialog,
  field,
  follow,
  inBrowser,
  press,
  problemWith,
  sees,
  signInLink,
  violations,
} from "../../support/browser.ts";
import { startGateway } from "../../support/gateway.ts";
import { attempt, listedBy, resultOf, teamAt } from "../../support/team.ts";
import { until } from "../../support/until.ts";

inBrowser("rules in the console", (open) => {
  test("an editor switches tools, makes a reader, adds a rule, and answers the calls that it holds", async () => {
    await using gateway = await startGateway();
    await using team = await teamAt(gateway.hub.url, gateway.token);
    const server = await team.server();
    const ana = server.as(await team.member("ana", "user"));
    await listedBy(ana);
    const page = await open(await signInLink(gateway.machine, `servers?open=${server.slug}`));
    const panel = dialog(page, server.slug);
    await field(panel, "write is enabled").uncheck();
    await field(panel, "delete_file is read-only").check();
    await until(async () => !(await listedBy(ana)).includes("write"));

    await follow(panel, "Rules");
    await press(panel, "Add rule");
    await field(page, "Tools").fill("delete_*");
    await sees(page, "It covers delete_file.");
    await field(page, "Action").selectOption("approve");
    await field(page, "Except").fill("anna");
    await press(page, "Add");
    expect(await problemWith(field(page, "Except"))).toContain("Did you mean 'ana'?");
    await field(page, "Except").fill("admin");
    await press(page, "Add");
    await sees(panel, "Everyone, except user admin");
    await press(panel, "Close");

    await follow(page, "Users");
    await follow(page, "ana");
    await field(page, "Shared").selectOption("reader");
    await press(page, "Save");
    await sees(page, "reader in Shared");

    await follow(page, "Approvals");
    await sees(page, "No held calls");
    const approved = attempt(ana, "delete_file", { path: "<b>notes</b>\u202e" });
    const denied = resultOf(ana, "delete_file", { path: "ledger" });
    await page.getByRole("link", { name: "Approvals 2" }).waitFor();
    const openCall = (text: string) => page.getByRole("row").filter({ hasText: text }).getByRole("link").click();
    await openCall("notes");
    await sees(dialog(page, "delete_file"), '"path": "<b>notes</b>\\u{202e}"');
    expect(await violations(page)).toEqual([]);
    await press(page, "Approve");
    expect(await approved).toBe("ran");
    await openCall("ledger");
    await field(page, "Reason, if you deny it").fill("We need it");
    await page.keyboard.press("Escape");
    await press(dialog(page, "Discard your changes?"), "Cancel");
    await press(page, "Deny");
    expect((await denied).content[0].text).toContain("We need it");
    await sees(page, "No held calls");
  });
});

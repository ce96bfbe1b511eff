import { expect, test } from "bun:test";
import { dialog, field, follow, inBrowser, press, sees, signInLink, violations } from "../../support/browser.ts";
import { startGateway } from "../../support/gateway.ts";
import { attempt, resultOf, teamAt } from "../../support/team.ts";

inBrowser("guardrails in the console", (open) => {
  test("an editor adds a guardrail, changes it and removes it", async () => {
    await using gateway = await startGateway();
    await using team = await teamAt(gateway.hub.url, gateway.token);
    const server = await team.server();
    const call = [server.as(gateway.token), "write", { from: "203.0.113.9" }] as const;
    const page = await open(await signInLink(gateway.machine, `servers?open=${server.slug}`));
    const panel = dialog(page, server.slug);
    await follow(panel, "Rules");
    await press(panel, "Add guardrail");
    await field(page, "IP address").check();
    expect(await violations(page)).toEqual([]);
    await press(page, "Add");
    await sees(page, "Added PII Detection");
    expect((await resultOf(...call)).content[0].text).toContain("[REDACTED:IPAddress]");

    await press(panel, "Edit PII Detection");
    await field(page, "Action").selectOption("block");
    const stored = `--mcp ${server.slug} --validator pii-detection`;
    await gateway.machine.data(`agenthub mcp-guardrails update ${stored} --entity IPAddress,URL`);
    await press(page, "Save");
    await sees(page, "Saved PII Detection");
    expect(await attempt(...call)).toBe("blocked");
    // Someone else's change, made while the form was open, holds.
    const { settings } = await gateway.machine.data(`agenthub mcp-guardrails get ${stored}`);
    expect(settings.entities).toEqual(["IPAddress", "URL"]);

    await press(panel, "Remove PII Detection");
    await press(dialog(page, "Remove PII Detection?"), "Remove");
    await sees(page, "Removed PII Detection");
    expect(await attempt(...call)).toBe("ran");
  });
});

import type { RuleCheck } from "../../../api/routes/rules.ts";
import { describeRate, describeSubjects, ruleActions } from "../../../api/rule.ts";
import { isEnabled } from "../../../api/tool-filter.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import type { Caller } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import { isReadOnly } from "../../registry/read-only.ts";
import { rulesFor } from "../../registry/rules.ts";
import type { StoredServer } from "../../registry/servers.ts";
import { storedTools } from "../../registry/tools.ts";
import { Rates } from "./rates.ts";

/** Says what the steps would do to a call, without making or counting one. */
export async function checkCall(hub: Hub, caller: Caller, server: StoredServer, tool: string): Promise<RuleCheck> {
  const { userName: user } = caller;
  const parties = { caller, server };
  const definitions = (await storedTools(hub.store, server)).map(({ definition }) => definition);
  const definition = definitions.find(({ name }) => name === tool);
  // In the order of the steps, so the first that stops the call is its outcome.
  const findings: [outcome: RuleCheck["outcome"], reason: string][] = [];

  if (caller.isUnconfirmed) findings.push(["denied", `The sign-in provider has not confirmed ${user} lately.`]);
  if (!caller.may("use", server.folderKey)) findings.push(["denied", `${user} has no role in the server's folder.`]);
  else if (!caller.may("act", server.folderKey) && !(definition && isReadOnly(server, definition)))
    findings.push(["denied", `${user} is a reader, and the tool is not read-only.`]);
  if (!server.isActive) findings.push(["denied", "The server is inactive."]);
  if (!isEnabled(server.toolFilter, tool)) findings.push(["denied", "The tool is disabled."]);
  for (const rule of rulesFor(parties, "deny", tool))
    findings.push(["denied", `The rule ${rule.id} denies '${rule.tool}' to ${describeSubjects(rule)}.`]);
  for (const rule of rulesFor(parties, "limit", tool)) {
    const left = await hub.service(Rates).left(parties, rule);
    const reason = `The rule ${rule.id} allows ${describeRate(rule.rate)}, and ${user} has ${left} left.`;
    findings.push([left > 0 ? "allowed" : "limited", reason]);
  }
  for (const rule of rulesFor(parties, "approve", tool))
    findings.push(["held", `The rule ${rule.id} holds '${rule.tool}' until an editor approves.`]);
  const covering = ruleActions.flatMap((action) => rulesFor(parties, action, tool));
  if (caller.hasUnknownGroups && covering.some(({ group }) => group))
    findings.push([
      "allowed",
      `The sign-in provider did not list ${user}'s groups, so every group's rules cover them.`,
    ]);
  if (findings.length === 0) findings.push(["allowed", "No rule covers this call."]);
  if (!definition) {
    const names = definitions.map(({ name }) => name);
    findings.push(["allowed", `The server has no stored tool of this name.${didYouMean(tool, names)}`]);
  }

  return {
    user,
    tool,
    outcome: findings.find(([outcome]) => outcome !== "allowed")?.[0] ?? "allowed",
    reasons: findings.map(([, reason]) => reason),
    rules: covering.map(({ id }) => id),
  };
}

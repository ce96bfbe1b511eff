import type { Verdict } from "../../../api/routes/gateway.ts";
import { type Rule, ruleActions } from "../../../api/rule.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { type Caller, requireCaller } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import type { StoredProcess } from "../../registry/processes.ts";
import { rulesFor } from "../../registry/rules.ts";
import { currentServer, type StoredServer } from "../../registry/servers.ts";
import type { Store } from "../../store/store.ts";
import { CallLog } from "../call-log.ts";
import { reasonOf } from "../call-reasons.ts";
import { limitReached, Rates } from "./rates.ts";

// A job does what a call of its process's tool does, so it is under that tool's rules.

/** A rule that covers a job, and the tool through which it does. */
interface Cover {
  server: StoredServer;
  tool: string;
  rule: Rule;
}

/** Counts a job against the limits on its process's tools. Throws a Failure if a rule refuses it. */
export async function applyRulesToJob(hub: Hub, caller: Caller, process: StoredProcess): Promise<void> {
  const covers = await coversOf(hub.store, caller, process);
  const { deny = [], approve = [], limit = [] } = Object.groupBy(covers, ({ rule }) => rule.action);
  const refusal = ({ server, tool, rule }: Cover, verdict: Verdict["verdict"], failure: Failure): Failure => {
    const refused = { outcome: "refused", reason: reasonOf(failure), durationMs: 0 } as const;
    hub
      .service(CallLog)
      .add({ ...refused, use: { caller, target: server }, tool, verdicts: [{ rule: rule.id, verdict }] });
    return failure;
  };
  const notStarted = `The process '${process.name}' was not started`;

  // Only a call can wait for an approval.
  const [forbidding] = [...deny, ...approve];
  if (forbidding) {
    const { server, tool, rule } = forbidding;
    const [effect, instructions] =
      rule.action === "deny"
        ? [`denies its tool '${tool}' to ${caller.userName}`, `Ask an editor of '${server.slug}' to change the rule.`]
        : [
            `holds its tool '${tool}' for approval`,
            `Call the tool instead: uip agenthub mcp call ${server.slug} ${tool} --folder-key ${server.folderKey}`,
          ];
    const message = `${notStarted}: the rule ${rule.id} of '${server.slug}' ${effect}.`;
    throw refusal(forbidding, "denied", new Failure("permission_denied", message, { instructions }));
  }

  const counted: { undo(): unknown }[] = [];
  for (const cover of limit) {
    const count = await hub.service(Rates).count({ server: cover.server, caller }, cover.rule);
    if (count.waitMs === undefined) {
      counted.push(count);
      continue;
    }
    for (const { undo } of counted) await undo();
    const message = `${notStarted}: ${limitReached(caller.userName, cover.rule, count.waitMs)}`;
    throw refusal(cover, "limited", new Failure("rate_limited", message));
  }
}

/** Only the servers that the user may use count, so that one folder's rules do not bind another folder's users. */
async function coversOf(store: Store, { userId }: Caller, process: StoredProcess): Promise<Cover[]> {
  const tools = await store.db
    .selectFrom("tools")
    .select(["server_id", "definition"])
    .where("server_id", "in", store.db.selectFrom("servers").select("id").where("rules", "is not", null))
    .where("resource", "like", `%"targetIdentifier":"${process.id}"%`)
    .execute();
  // With all their roles: a token for one URL hides those in other folders.
  const user = await requireCaller(store, { userId });
  // By server and rule, since two tools may serve one process, and a job counts once.
  const covers = new Map<string, Cover>();
  for (const { server_id, definition } of tools) {
    const server = await currentServer(store, server_id);
    if (!server || !user.may("use", server.folderKey)) continue;
    const { name: tool } = JSON.parse(definition);
    for (const rule of ruleActions.flatMap((action) => rulesFor({ server, caller: user }, action, tool)))
      covers.set(`${server.id} ${rule.id}`, { server, tool, rule });
  }
  return [...covers.values()];
}

import type { VNode } from "preact";
import type { CallOutcome, LoggedCall } from "../../api/routes/gateway.ts";
import { Code } from "../ui/code.tsx";
import { duration } from "../ui/format.ts";
import { Facts, Status, Time, type Tone } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { linkToPanel } from "../ui/remedy.tsx";

export const outcomes: Record<CallOutcome, { tone: Tone; title: string }> = {
  ok: { tone: "good", title: "OK" },
  tool_error: { tone: "warn", title: "Tool error" },
  refused: { tone: "warn", title: "Refused" },
  failed: { tone: "bad", title: "Failed" },
  cancelled: { tone: "idle", title: "Cancelled" },
};

/** A call has no id, but no two share all of these. */
export function keyOfCall({ at, durationMs, user }: LoggedCall): string {
  return `${Date.parse(at)}-${durationMs}-${user}`;
}

export function Outcome({ call: { outcome } }: { call: LoggedCall }): VNode {
  return <Status tone={outcomes[outcome].tone}>{outcomes[outcome].title}</Status>;
}

export function TargetLink({ call: { protocol, server, folderKey } }: { call: LoggedCall }): VNode {
  // A request that was refused at a toolset's URL names no server.
  if (server.startsWith("(")) return <span>{server}</span>;
  return (
    <a href={linkToPanel({ kind: protocol === "a2a" ? "agents" : "servers", slug: server, folderKey })}>{server}</a>
  );
}

export function CallDetails({ call, onClose }: { call: LoggedCall; onClose(): void }): VNode {
  const facts = {
    [call.protocol === "a2a" ? "Agent" : "Server"]: <TargetLink call={call} />,
    Time: <Time at={call.at} isExact />,
    Duration: duration(call.durationMs),
    User: call.user,
    Token: call.token,
    Client: call.client,
    Rules: call.verdicts?.map(({ rule, verdict }) => `${verdict} (${rule})`).join(", "),
  };
  return (
    <Modal shape="drawer" title={call.tool || "Call"} aside={<Outcome call={call} />} onClose={onClose}>
      <div class="sheet-body">
        {call.reason && (
          <>
            <h3>Reason</h3>
            <Code text={call.reason} what="reason" />
          </>
        )}
        <Facts facts={facts} />
        <p class="muted">Arguments and results are not kept.</p>
      </div>
    </Modal>
  );
}

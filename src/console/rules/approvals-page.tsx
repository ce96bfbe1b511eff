import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Approval, approvalRoutes } from "../../api/routes/rules.ts";
import { parseExactly } from "../../formats/json.ts";
import { send } from "../data/api.ts";
import { Store, useStore } from "../data/store.ts";
import { useLeaveGuard } from "../data/unsaved.ts";
import { useLive, useLoad } from "../data/use-load.ts";
import { useWorkspace } from "../data/workspace.ts";
import { mayDiscard } from "../forms/form-modal.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { indented, spellInvisibles } from "../ui/format.ts";
import { Facts, Time, UserName } from "../ui/labels.tsx";
import { ListPage } from "../ui/list-page.tsx";
import { Modal } from "../ui/modal.tsx";
import type { Column } from "../ui/table.tsx";
import { toast } from "../ui/toasts.ts";

const pollMs = 3000;

/** How many calls wait for this user's answer, in all folders. */
const waiting = new Store(0);

/** For the sidebar. It asks every few seconds, since a held call waits for less than a minute. */
export function ApprovalCount(): VNode | null {
  const count = useLive("approval count", pollMs, () => send(approvalRoutes.count, {})).value?.count ?? 0;
  useEffect(() => waiting.set(count), [count]);
  return count > 0 ? <span class="count">{count}</span> : null;
}

const columns: Column<Approval>[] = [
  { title: "Tool", cell: ({ tool }) => <code>{tool}</code> },
  { title: "Server", kind: "titled", cell: ({ server }) => server },
  { title: "User", kind: "titled", cell: ({ user }) => <UserName name={user} /> },
  {
    title: "Arguments",
    width: "30%",
    kind: "minor",
    cell: (call) => <code>{spellInvisibles(call.arguments.slice(0, 200))}</code>,
  },
  { title: "Asked", width: "10em", cell: ({ requestedAt }) => <Time at={requestedAt} /> },
];

export function ApprovalsPage(): VNode {
  return (
    <ListPage
      title="Approvals"
      noun="held call"
      icon="inbox"
      about="A call waits here when a server's rule asks for approval. An editor other than its caller answers it."
      whoAdds={null}
      loaded={useLoad("approvals", () => send(approvalRoutes.list, {}), String(useStore(waiting)))}
      columns={columns}
      keyOf={({ id }) => id}
      textOf={({ id, tool, server, user }) => [id, tool, server, user]}
      EditForm={HeldCall}
    />
  );
}

function HeldCall({ row: call, onClose }: { row: Approval; onClose(): void }): VNode {
  const { id, tool, user, canAnswer } = call;
  const folder = useWorkspace().folders.find(({ Key }) => Key === call.folderKey);
  const [reason, setReason] = useState("");
  const close = useLeaveGuard(reason !== "", mayDiscard, onClose);
  const answer = async (answer: "approved" | "denied"): Promise<void> => {
    await send(approvalRoutes.answer, { params: { id }, body: { answer, reason: reason.trim() || undefined } });
    toast(`${answer === "approved" ? "Approved" : "Denied"} ${user}'s call of ${tool}`);
    onClose();
  };
  const facts = {
    Server: `${call.server} in ${folder?.FullyQualifiedName}`,
    User: user,
    Rule: call.rule,
    Asked: <Time at={call.requestedAt} />,
    Expires: <Time at={call.expiresAt} />,
  };
  return (
    <Modal shape="drawer" title={tool} onClose={close}>
      <div class="sheet-body">
        <h3>Arguments</h3>
        <Code text={spellInvisibles(indented(parseExactly(call.arguments)))} what="arguments" />
        <Facts facts={facts} />
        {canAnswer ? (
          <div class="field">
            <div class="field-box">
              <label for="denial-reason">Reason, if you deny it</label>
              <input
                id="denial-reason"
                maxLength={500}
                value={reason}
                onInput={({ currentTarget }) => setReason(currentTarget.value)}
              />
            </div>
          </div>
        ) : (
          <p class="muted">This is your own call, so another editor must answer it.</p>
        )}
      </div>
      {canAnswer && (
        <div class="sheet-foot">
          <Button onClick={() => answer("denied")}>Deny</Button>
          <Button kind="primary" icon="check" onClick={() => answer("approved")}>
            Approve
          </Button>
        </div>
      )}
    </Modal>
  );
}

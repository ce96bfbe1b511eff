import { defineCommand } from "../../../cli/command.ts";
import { answerCall, idFlag } from "./answer.ts";

export default defineCommand({
  meta: { description: "Refuse a held call" },
  effect: "writes",
  code: "HubApprovalDeny",
  needsPerson: true,
  args: { ...idFlag, reason: { type: "string", valueHint: "text", description: "What to tell the caller" } },
  examples: ["uip hub approvals deny 3fa29c01b7e4 --reason 'That branch is still in use'"],
  run: (invocation) => answerCall(invocation, "denied"),
});

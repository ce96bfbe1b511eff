import { defineCommand } from "../../../cli/command.ts";
import { answerCall, idFlag } from "./answer.ts";

export default defineCommand({
  meta: {
    description: "Let a held call run, once",
    details:
      "For an editor of the server's folder other than the caller; on a hub with one user, for that user. " +
      "If the call has stopped waiting, it runs when its caller makes it again.",
  },
  effect: "writes",
  code: "HubApprovalApprove",
  needsPerson: true,
  args: idFlag,
  examples: ["uip hub approvals approve 3fa29c01b7e4"],
  run: (invocation) => answerCall(invocation, "approved"),
});

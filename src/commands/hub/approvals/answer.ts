import type { Flags } from "../../../api/flags.ts";
import { type Approval, approvalRoutes } from "../../../api/routes/rules.ts";
import type { Invocation, Outcome } from "../../../cli/command.ts";
import { parseExactly } from "../../../formats/json.ts";
import { connect } from "../../scope/connect.ts";

export const idFlag = {
  id: { type: "positional", required: true, description: "The call's id, from 'uip hub approvals list'" },
} as const satisfies Flags;

export async function answerCall(
  invocation: Invocation<{ id: string; reason?: string }>,
  answer: "approved" | "denied",
): Promise<Outcome> {
  const { id, reason } = invocation.args;
  const client = await connect(invocation);
  const { canAnswer: _canAnswer, ...call } = withArguments(
    await client.send(approvalRoutes.answer, { params: { id }, body: { answer, reason } }),
  );
  return { data: { answer, ...call }, verbatim: ["arguments"] };
}

export function withArguments(approval: Approval): Omit<Approval, "arguments"> & { arguments: unknown } {
  return { ...approval, arguments: parseExactly(approval.arguments) };
}

import type { CallOutcome } from "../../api/routes/gateway.ts";
import type { Tone } from "../ui/marks.tsx";

export const outcomes: Record<CallOutcome, { tone: Tone; title: string }> = {
  ok: { tone: "good", title: "OK" },
  tool_error: { tone: "warn", title: "Tool error" },
  failed: { tone: "bad", title: "Failed" },
  cancelled: { tone: "idle", title: "Cancelled" },
};

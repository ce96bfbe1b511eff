import { expect, test } from "bun:test";
import { Failure } from "../../src/diagnostics/failure.ts";
import { SessionRefused } from "../../src/mcp/failures.ts";
import { Supervisor } from "../../src/mcp/upstream/supervisor.ts";

test("a call whose sign-in ran out says so, even if that has closed its server meanwhile", async () => {
  const supervisor = new Supervisor({ open: async () => ({ async close() {} }) } as any);
  const refusal = new Failure("configuration_error", "The connection needs a sign-in.");
  const call = supervisor.use(() => {
    void supervisor.close({ callsMayFinish: true });
    throw new SessionRefused(refusal);
  });
  await expect(call).rejects.toBe(refusal);
});

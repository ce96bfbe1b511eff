import { defineCommand } from "../../../cli/command.ts";
import { findJob, jobFlags } from "./job.ts";

export default defineCommand({
  meta: { description: "Show a job's state and, once it has ended, its output" },
  effect: "reads",
  code: "JobGet",
  args: jobFlags,
  examples: ["uip or jobs get 3f2b8c1e-7a54-4d0e-9b61-5c8e2a7d4f10"],
  run: async (invocation) => ({ data: (await findJob(invocation)).job }),
});

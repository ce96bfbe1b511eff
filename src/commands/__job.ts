import { defineCommand } from "../cli/command.ts";

export default defineCommand({
  meta: { description: "Run one pending job of the embedded hub", hidden: true },
  effect: "runs",
  code: "JobRun",
  args: { key: { type: "positional", required: true, description: "The job's key" } },
  examples: ["uip __job 3f2b8c1e-7a54-4d0e-9b61-5c8e2a7d4f10"],
  async run({ args, log, signal }) {
    const { runJob } = await import("../hub/open.ts");
    await runJob(args.key, log, signal);
    return { data: { Key: args.key } };
  },
});

import { defineCommand } from "../cli/command.ts";

export default defineCommand({
  meta: { description: "Run one pending job of the embedded hub", hidden: true },
  effect: "runs",
  code: "JobRun",
  args: { key: { type: "positional", required: true, description: "The job's key" } },
  examples: ["uip __job 3f2b8c1e-7a54-4d0e-9b61-5c8e2a7d4f10"],
  async run({ args, log, signal, defer }) {
    const [{ openHub }, { Jobs }] = await Promise.all([import("../hub/open.ts"), import("../hub/jobs/runner.ts")]);
    const { hub } = await openHub({ log });
    defer(() => hub.close());
    const jobs = hub.service(Jobs);
    const done = jobs.run(args.key);
    if (signal.aborted) jobs.interrupt();
    signal.addEventListener("abort", () => jobs.interrupt());
    await done;
    return { data: { Key: args.key } };
  },
});

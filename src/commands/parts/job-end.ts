import { hasEnded, type Job, jobRoutes } from "../../api/routes/jobs.ts";
import type { Invocation } from "../../cli/command.ts";
import type { Client } from "../../client/client.ts";
import { Failure } from "../../system/failure.ts";

/** Waits for a job to succeed. Any other end is a failure; past the deadline the job itself goes on. */
export async function waitForSuccess(
  { signal, progress }: Invocation,
  client: Client,
  { key, folderKey, timeoutSeconds }: { key: string; folderKey: string | undefined; timeoutSeconds: number },
): Promise<Job> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  const nextCommand = `uip or jobs get ${key}`;
  // A tenant limits how often it may be asked.
  const [shortest, longest] = client.target === "hub" ? [20, 500] : [1000, 5000];
  for (let pause = shortest; ; pause = Math.min(pause * 1.3, longest)) {
    signal.throwIfAborted();
    const job = await client.send(jobRoutes.get, { folderKey, params: { key } });
    if (job.State === "Successful") return job;
    if (hasEnded(job.State)) {
      throw new Failure("execution_failed", `The job ended as ${job.State}. ${job.Info ?? ""}`.trim(), {
        instructions: "Correct the cause, and start it again.",
        nextCommand,
      });
    }
    if (Date.now() > deadline) {
      throw new Failure("timeout", `The job is still ${job.State} after ${timeoutSeconds} s.`, {
        instructions: "It goes on; look again later.",
        nextCommand,
      });
    }
    progress(`Waiting for ${job.ReleaseName}`);
    await Bun.sleep(pause);
  }
}

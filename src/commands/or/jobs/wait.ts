import { setTimeout as sleep } from "node:timers/promises";
import { hasEnded, type Job, jobRoutes } from "../../../api/routes/jobs.ts";
import type { Invocation } from "../../../cli/command.ts";
import type { Client } from "../../../client/client.ts";
import { uipFor } from "../../../client/logins.ts";
import { Failure } from "../../../diagnostics/failure.ts";

interface Wait {
  key: string;
  folderKey: string | undefined;
  timeoutSeconds: number;
  pollSeconds?: number;
}

/** Waits for a job to succeed. Any other final state is a failure. A timeout leaves the job running. */
export async function waitForSuccess(
  { signal, progress, profile }: Invocation,
  client: Client,
  { key, folderKey, timeoutSeconds, pollSeconds }: Wait,
): Promise<Job> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  const nextCommand = uipFor(profile, `or jobs get ${key}`);
  // A tenant has rate limits.
  const [shortest, longest] = client.target === "hub" ? [20, 500] : [1000, 5000];
  for (let pause = shortest; ; pause = Math.min(pause * 1.3, longest)) {
    const job = await client.send(jobRoutes.get, { folderKey, params: { key } });
    if (job.State === "Successful") return job;
    if (hasEnded(job.State)) {
      throw new Failure("execution_failed", `The job ended as ${job.State}. ${job.Info ?? ""}`.trim(), {
        instructions: job.Remedy?.instructions ?? "Correct the cause, and start it again.",
        nextCommand,
      });
    }
    if (Date.now() >= deadline) {
      throw new Failure("timeout", `The job is still ${job.State} after ${timeoutSeconds} s.`, {
        instructions: "It goes on; look again later.",
        nextCommand,
      });
    }
    progress(`Waiting for ${job.ReleaseName}`);
    const left = Math.max(0, deadline - Date.now());
    await sleep(Math.min(pollSeconds ? pollSeconds * 1000 : pause, left), undefined, { signal });
  }
}

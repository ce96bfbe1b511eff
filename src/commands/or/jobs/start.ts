import { jobRoutes } from "../../../api/routes/jobs.ts";
import { defineCommand } from "../../../cli/command.ts";
import { folderFlags } from "../../parts/folder.ts";
import { objectFrom } from "../../parts/input.ts";
import { waitForSuccess } from "../../parts/job-end.ts";
import { findNamed } from "../../parts/named.ts";
import { processArgument, processes } from "../processes/process.ts";
import { jobRow } from "./job.ts";

export default defineCommand({
  description: "Start a job of a process",
  effect: "runs",
  code: "JobStarted",
  args: {
    ...processArgument,
    "input-arguments": { type: "string", valueHint: "json", description: "The job's arguments, as a JSON object" },
    "input-file": { type: "string", valueHint: "path", description: "A file that holds them, or - for stdin" },
    "wait-for-completion": { type: "boolean", description: "Wait, and show the job's output" },
    timeout: { type: "integer", default: 300, min: 1, valueHint: "seconds", description: "How long to wait" },
    ...folderFlags,
  },
  examples: [
    `uip or jobs start word-count --input-arguments '{"text": "a b c"}' --wait-for-completion --folder-path Shared`,
  ],
  async run(invocation) {
    const { args } = invocation;
    const InputArguments = JSON.stringify(await objectFrom(args, "input-arguments", "input-file"));
    const { client, row, folderKey } = await findNamed(invocation, processes, args.process);
    const { value: jobs } = await client.send(jobRoutes.start, {
      folderKey,
      body: { startInfo: { ReleaseKey: row.Key, InputArguments } },
    });
    if (!args["wait-for-completion"] || !jobs[0]) return { data: { Jobs: jobs.map(jobRow) } };
    return {
      code: "JobCompleted",
      data: await waitForSuccess(invocation, client, { key: jobs[0].Key, folderKey, timeoutSeconds: args.timeout }),
    };
  },
});

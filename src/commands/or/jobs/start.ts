import type { Flags } from "../../../api/flags.ts";
import { type Job, jobRoutes } from "../../../api/routes/jobs.ts";
import { defineCommand } from "../../../cli/command.ts";
import { givenFlags, objectFrom } from "../../../cli/input.ts";
import { folderFlags } from "../../scope/folder.ts";
import { findNamed } from "../named.ts";
import { processArgument, processes } from "../processes/process.ts";
import { jobRow } from "./job.ts";
import { waitForSuccess } from "./wait.ts";

const tenantFlags = {
  "job-priority": { type: "enum", options: ["Low", "Normal", "High"], description: "For a UiPath tenant" },
  "runtime-type": { type: "string", valueHint: "type", description: "For a UiPath tenant, such as Serverless" },
  reference: { type: "string", valueHint: "text", description: "For a UiPath tenant: a label of your own" },
  "run-as-me": { type: "boolean", description: "For a UiPath tenant: run under your own account" },
} as const satisfies Flags;

export default defineCommand({
  meta: { description: "Start a job of a process" },
  effect: "runs",
  code: "JobStarted",
  args: {
    ...processArgument,
    "input-arguments": { type: "string", valueHint: "json", description: "The job's arguments, as a JSON object" },
    "input-file": { type: "string", valueHint: "path", description: "A file that holds them, or - for stdin" },
    "wait-for-completion": { type: "boolean", description: "Wait, and show the job's output" },
    timeout: { type: "integer", default: 300, min: 1, valueHint: "seconds", description: "How long to wait" },
    "poll-interval": { type: "integer", min: 1, valueHint: "seconds", description: "How often to ask while waiting" },
    "jobs-count": { type: "integer", default: 1, min: 1, max: 100, description: "How many jobs to start" },
    ...tenantFlags,
    ...folderFlags,
  },
  examples: [
    `uip or jobs start word-count --input-arguments '{"text": "a b c"}' --wait-for-completion --folder-path Shared`,
  ],
  async run(invocation) {
    const { args } = invocation;
    const InputArguments = JSON.stringify(await objectFrom(args, "input-arguments", "input-file"));
    const { client, row, folderKey } = await findNamed(invocation, processes, args.process);
    const ignored = client.target === "hub" ? givenFlags(args, tenantFlags) : [];
    if (ignored.length > 0) invocation.log.warn(`Ignored ${ignored.join(", ")}: a hub runs every job alike.`);
    const startInfo = {
      ReleaseKey: row.Key,
      InputArguments,
      JobPriority: args["job-priority"],
      RuntimeType: args["runtime-type"],
      Reference: args.reference,
      RunAsMe: args["run-as-me"],
    };
    const jobs: Job[] = [];
    for (let count = 0; count < args["jobs-count"]; count++) {
      jobs.push(...(await client.send(jobRoutes.start, { folderKey, body: { startInfo } })).value);
    }
    if (!args["wait-for-completion"]) return { data: { Jobs: jobs.map(jobRow) } };

    const wait = { folderKey, timeoutSeconds: args.timeout, pollSeconds: args["poll-interval"] };
    const ended = await Promise.all(jobs.map(({ Key }) => waitForSuccess(invocation, client, { key: Key, ...wait })));
    return { code: "JobCompleted", data: ended.length === 1 ? ended[0] : { Jobs: ended } };
  },
});

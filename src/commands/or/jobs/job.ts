import type { Flags } from "../../../api/flags.ts";
import { type Job, jobRoutes } from "../../../api/routes/jobs.ts";
import { isGuid } from "../../../api/schema.ts";
import type { Invocation } from "../../../cli/command.ts";
import type { Client } from "../../../client/client.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { connectToAnyFolder, type FolderArgs, folderFlags } from "../../scope/folder.ts";

export const jobFlags = {
  key: { type: "positional", required: true, description: "The job's key" },
  ...folderFlags,
} as const satisfies Flags;

export async function findJob(
  invocation: Invocation<FolderArgs & { key: string }>,
): Promise<{ client: Client; job: Job; folderKey?: string }> {
  const { key } = invocation.args;
  if (!isGuid(key)) throw invalidField("key", "a job's key is a GUID.", "See 'uip or jobs list'.");
  const { client, folderKey } = await connectToAnyFolder(invocation);
  const job = await client.send(jobRoutes.get, { folderKey, params: { key } });
  return { client, job, folderKey: job.FolderKey ?? folderKey };
}

/** The keys of a job's row, each with the service's name for it. */
export const jobFields: Record<string, keyof Job> = {
  Key: "Key",
  Id: "Id",
  State: "State",
  ProcessName: "ReleaseName",
  ReleaseKey: "ReleaseKey",
  Source: "Source",
  Type: "Type",
  Priority: "JobPriority",
  Machine: "HostMachineName",
  StartTime: "StartTime",
  EndTime: "EndTime",
  CreationTime: "CreationTime",
};

export function jobRow(job: Job): Record<string, unknown> {
  return Object.fromEntries(Object.entries(jobFields).map(([key, field]) => [key, job[field]]));
}

import type { Flags } from "../../../api/flags.ts";
import { type Job, jobRoutes } from "../../../api/routes/jobs.ts";
import type { Invocation } from "../../../cli/command.ts";
import type { Client } from "../../../client/client.ts";
import { isGuid } from "../../../client/folders.ts";
import { invalidField } from "../../../system/failure.ts";
import { connect } from "../../parts/connect.ts";
import { folderChoiceIn, folderFlags, resolveFolder } from "../../parts/folder.ts";

export const jobFlags = {
  key: { type: "positional", required: true, description: "The job's key" },
  ...folderFlags,
} as const satisfies Flags;

/** A job's key finds it in any folder, so a folder is passed on only if one is named. */
export async function findJob(
  invocation: Invocation<{ key: string; "folder-key"?: string; "folder-path"?: string }>,
): Promise<{ client: Client; job: Job; folderKey?: string }> {
  const { key, "folder-key": folderKey, "folder-path": folderPath } = invocation.args;
  if (!isGuid(key)) throw invalidField("key", "a job's key is a GUID.", "See 'uip or jobs list'.");
  const choice = folderChoiceIn(folderKey, folderPath);
  const client = await connect(invocation);
  const folder = choice && (await resolveFolder(client, choice));
  const job = await client.send(jobRoutes.get, { folderKey: folder?.key, params: { key } });
  return { client, job, folderKey: job.FolderKey ?? folder?.key };
}

export function jobRow({
  Key,
  Id,
  State,
  ReleaseName,
  ReleaseKey,
  Source,
  Type,
  StartTime,
  EndTime,
  CreationTime,
}: Job): Record<string, unknown> {
  return { Key, Id, State, ProcessName: ReleaseName, ReleaseKey, Source, Type, StartTime, EndTime, CreationTime };
}

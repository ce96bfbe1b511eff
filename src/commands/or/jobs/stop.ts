import { hasEnded, jobRoutes } from "../../../api/routes/jobs.ts";
import { defineCommand } from "../../../cli/command.ts";
import { listFolders } from "../../../client/folders.ts";
import { findJob, jobFlags, jobRow } from "./job.ts";

export default defineCommand({
  meta: { description: "Stop a job" },
  effect: "writes",
  code: "JobStopped",
  args: {
    ...jobFlags,
    strategy: {
      type: "enum",
      options: ["SoftStop", "Kill"],
      default: "SoftStop",
      description: "For a tenant; a hub sends SIGTERM, then SIGKILL",
    },
  },
  examples: ["uip or jobs stop 3f2b8c1e-7a54-4d0e-9b61-5c8e2a7d4f10"],
  async run(invocation) {
    const { client, job, folderKey: known } = await findJob(invocation);
    if (hasEnded(job.State)) return { data: jobRow(job), instructions: "It had already ended." };
    const folderKey = known ?? (await listFolders(client)).find(({ Id }) => Id === job.OrganizationUnitId)?.Key;
    await client.send(jobRoutes.stop, { folderKey, body: { jobIds: [job.Id], strategy: invocation.args.strategy } });
    return { data: jobRow(await client.send(jobRoutes.get, { folderKey, params: { key: job.Key } })) };
  },
});

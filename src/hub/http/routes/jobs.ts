import type { Job, jobRoutes } from "../../../api/routes/jobs.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import type { Caller } from "../../access/caller.ts";
import { applyRulesToJob } from "../../gateway/rules/jobs.ts";
import { type JobSummary, listJobs } from "../../jobs/listing.ts";
import { infoFor, startProcess } from "../../jobs/process-jobs.ts";
import { type JobData, readJob } from "../../jobs/records.ts";
import { Jobs } from "../../jobs/runner.ts";
import { listProcesses } from "../../registry/processes.ts";
import type { Store } from "../../store/store.ts";
import { foldName } from "../../store/tables.ts";
import type { Handlers } from "./handler.ts";

/** A job's output may have megabytes, and a list a thousand jobs. */
const maxListedData = { jobs: 1000, length: 32_000 };

export const jobs: Handlers<typeof jobRoutes> = {
  async list({ store, caller, folders, query }) {
    const keys = (await folders()).map(({ id }) => id);
    const page = await listJobs(store, caller.userId, keys, query);
    const own = page.value.filter((job) => caller.mayActFor(job.started_by)).slice(0, maxListedData.jobs);
    const data = await smallJobData(store, own);
    const tooLarge = { Info: "Its data is too large for a list. Read the job by its key." };
    const detailed = (job: JobSummary): Job => {
      const found = data.get(job.id);
      return {
        ...toJob(job),
        ...(caller.mayActFor(job.started_by) && (found ? detailsOf(caller, job, found) : tooLarge)),
      };
    };
    return { ...page, value: page.value.map(detailed) };
  },

  async get({ store, caller, params }) {
    const job = await readJob(store, params.key);
    if (!caller.mayActFor(job.started_by)) return toJob(job);
    return { ...toJob(job), ...detailsOf(caller, job, await store.unseal<JobData>("jobs", job)) };
  },

  async start({ hub, caller, folder, body }) {
    const { ReleaseKey, ReleaseName, InputArguments } = body.startInfo;
    const wanted = foldName(ReleaseKey ?? ReleaseName ?? "");
    const process = (await listProcesses(hub.store, [folder()])).find(
      ({ id, name_key }) => (ReleaseKey ? id : name_key) === wanted,
    );
    if (!process) {
      throw new Failure("not_found", `There is no process '${ReleaseKey ?? ReleaseName ?? ""}' in this folder.`, {
        instructions: "See 'uip or processes list'.",
      });
    }
    await applyRulesToJob(hub, caller, process);
    const job = await startProcess(hub, caller, process, InputArguments ?? "{}", { isAudited: true });
    return { value: [toJob(job)] };
  },

  async stop({ hub, caller, folder, body }) {
    const ids: string[] = [];
    for (const number of new Set(body.jobIds)) {
      const job = await hub.store.db
        .selectFrom("jobs")
        .select(["id", "started_by"])
        .where("folder_key", "=", folder().id)
        .where("number", "=", String(number))
        .executeTakeFirst();
      if (!job)
        throw new Failure("not_found", `There is no job ${number} in this folder.`, {
          instructions: "See 'uip or jobs list'.",
        });
      if (!caller.mayActFor(job.started_by)) caller.requireIn("supervise", folder().id);
      ids.push(job.id);
    }
    for (const id of ids) await hub.service(Jobs).stop(id, { caller, folderKey: folder().id });
  },
};

async function smallJobData(store: Store, jobs: JobSummary[]): Promise<Map<string, JobData>> {
  const data = new Map<string, JobData>();
  if (jobs.length === 0) return data;
  const rows = await store.db
    .selectFrom("jobs")
    .select(["id", "sealed"])
    .where(
      "id",
      "in",
      jobs.map(({ id }) => id),
    )
    .where(({ eb, fn }) => eb(fn<number>("length", ["sealed"]), "<=", maxListedData.length))
    .execute();
  for (const row of rows) data.set(row.id, await store.unseal<JobData>("jobs", row));
  return data;
}

/** For whoever started the job, and admins. */
function detailsOf(caller: Caller, job: JobSummary, data: JobData): Partial<Job> {
  const Remedy = caller.may("seeDetails", job.folder_key) ? data.remedy : undefined;
  return { Info: infoFor(caller, job, data), InputArguments: data.input, OutputArguments: data.output, Remedy };
}

function toJob(job: JobSummary): Job {
  return {
    Key: job.id,
    Id: Number(job.number),
    State: job.state,
    ReleaseName: job.name,
    ReleaseKey: job.kind === "process" ? job.target_id : undefined,
    FolderKey: job.folder_key,
    Source: job.kind === "process" ? "Manual" : "RefreshTools",
    Type: "Unattended",
    CreationTime: job.created_at,
    StartTime: job.started_at ?? undefined,
    EndTime: job.ended_at ?? undefined,
  };
}

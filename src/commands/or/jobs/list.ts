import { jobRoutes, jobStates } from "../../../api/routes/jobs.ts";
import { odataString } from "../../../api/routes/odata.ts";
import { defineCommand } from "../../../cli/command.ts";
import { invalidField } from "../../../system/failure.ts";
import { acrossFolders, allFoldersFlag, folderFlags } from "../../parts/folder.ts";
import { arrayPage, pageFlags } from "../../parts/listing.ts";
import { jobRow } from "./job.ts";

export default defineCommand({
  description: "List jobs, newest first",
  effect: "reads",
  code: "JobList",
  args: {
    state: { type: "enum", options: jobStates, description: "Only jobs in this state" },
    "process-name": { type: "string", valueHint: "name", description: "Only jobs of processes whose name holds this" },
    "created-after": { type: "string", valueHint: "time", description: "An ISO date or time" },
    "created-before": { type: "string", valueHint: "time", description: "An ISO date or time" },
    ...pageFlags,
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip or jobs list --state Faulted --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const conditions = [
      args.state && `State eq ${odataString(args.state)}`,
      args["process-name"] && `contains(ReleaseName,${odataString(args["process-name"])})`,
      args["created-after"] && `CreationTime gt ${isoTime("--created-after", args["created-after"])}`,
      args["created-before"] && `CreationTime lt ${isoTime("--created-before", args["created-before"])}`,
    ];
    // One more than the page, to tell whether there are more.
    const query = {
      $filter: conditions.filter(Boolean).join(" and ") || undefined,
      $orderby: "CreationTime desc",
      $top: args.offset + args.limit + 1,
    };
    const jobs = await acrossFolders(
      invocation,
      async (client, { key }) => (await client.send(jobRoutes.list, { folderKey: key, query })).value,
    );
    jobs.sort((a, b) => Date.parse(b.CreationTime) - Date.parse(a.CreationTime));
    return { ...arrayPage(jobs.map(jobRow), args), columns: ["ProcessName", "State", "CreationTime", "Key"] };
  },
});

function isoTime(flag: string, typed: string): string {
  const time = /^\d{4}-\d\d-\d\d/.test(typed) ? Date.parse(typed) : Number.NaN;
  if (Number.isNaN(time))
    throw invalidField(flag, "must be an ISO date or time, such as 2026-03-01 or 2026-03-01T09:30Z.");
  return new Date(time).toISOString();
}

import { jobRoutes, jobStates } from "../../../api/routes/jobs.ts";
import { odataString } from "../../../api/routes/odata.ts";
import { defineCommand } from "../../../cli/command.ts";
import { readAllPages } from "../../../client/paging.ts";
import { invalidField } from "../../../diagnostics/failure.ts";
import { allFoldersFlag, readFolders } from "../../scope/all-folders.ts";
import { folderFlags } from "../../scope/folder.ts";
import { listFlags, listPage, orderIn } from "../listing.ts";
import { jobFields, jobRow } from "./job.ts";

/** The most that a tenant sends at once. */
const largestPage = 1000;

export default defineCommand({
  meta: { description: "List jobs, newest first" },
  effect: "reads",
  code: "JobList",
  args: {
    state: { type: "enum", options: jobStates, description: "Only jobs in this state" },
    "process-name": {
      type: "string",
      valueHint: "name",
      description: "Only jobs of processes whose name contains this",
    },
    source: { type: "string", description: "Only jobs started in this way, such as Manual" },
    "started-after": { type: "string", valueHint: "time", description: "An ISO date or time" },
    "created-after": { type: "string", valueHint: "time", description: "An ISO date or time" },
    "created-before": { type: "string", valueHint: "time", description: "An ISO date or time" },
    ...listFlags,
    ...allFoldersFlag,
    ...folderFlags,
  },
  examples: ["uip or jobs list --state Faulted --folder-path Shared"],
  async run(invocation) {
    const { args } = invocation;
    const conditions = [
      args.state && `State eq ${odataString(args.state)}`,
      args["process-name"] && `contains(ReleaseName,${odataString(args["process-name"])})`,
      args.source && `Source eq ${odataString(args.source)}`,
      args["started-after"] && `StartTime gt ${isoTime("--started-after", args["started-after"])}`,
      args["created-after"] && `CreationTime gt ${isoTime("--created-after", args["created-after"])}`,
      args["created-before"] && `CreationTime lt ${isoTime("--created-before", args["created-before"])}`,
    ];
    const sortBy = args["sort-by"] ?? "CreationTime desc";
    const { field, descending } = orderIn(sortBy, [...new Set(Object.entries(jobFields).flat())]);
    const query = {
      $filter: conditions.filter(Boolean).join(" and ") || undefined,
      $orderby: `${jobFields[field] ?? field} ${descending ? "desc" : "asc"}`,
    };
    // One more than the page, to tell whether there are more.
    const needed = args.offset + args.limit + 1;
    const jobs = await readFolders(invocation, (client, folderKey) =>
      readAllPages(
        async ($skip, $top) => ({
          items: (await client.send(jobRoutes.list, { folderKey, query: { ...query, $skip, $top } })).value,
        }),
        Math.min(needed, largestPage),
        needed,
      ),
    );
    const columns = ["ProcessName", "State", "CreationTime", "Key"];
    return listPage(jobs, { brief: jobRow, columns }, { ...args, "sort-by": sortBy });
  },
});

function isoTime(flag: string, typed: string): string {
  const time = /^\d{4}-\d\d-\d\d/.test(typed) ? Date.parse(typed) : Number.NaN;
  if (Number.isNaN(time))
    throw invalidField(flag, "must be an ISO date or time, such as 2026-03-01 or 2026-03-01T09:30Z.");
  return new Date(time).toISOString();
}

import type { VNode } from "preact";
import { hasEnded, type Job, jobRoutes } from "../../api/routes/jobs.ts";
import { type ODataList, odataString } from "../../api/routes/odata.ts";
import { send } from "../data/api.ts";
import { useLive } from "../data/use-load.ts";
import { linkTo, linkToPage, useView } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { Time } from "../ui/labels.tsx";
import { Listing } from "../ui/listing.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { JobPanel, JobStatus, runTimeOf, titleOf } from "./job-panel.tsx";

const pageSize = 200;

/** The hub applies these, since a folder may have far more jobs than a page holds. */
const filters: Record<string, { title: string; condition?: string }> = {
  all: { title: "All" },
  running: { title: "Running", condition: "EndTime eq null" },
  faulted: { title: "Faulted", condition: "State eq 'Faulted'" },
};

const columns: Column<Job>[] = [
  { title: "Job", cell: titleOf },
  { title: "State", width: "9em", cell: (job) => <JobStatus job={job} /> },
  { title: "Created", width: "14em", cell: ({ CreationTime }) => <Time at={CreationTime} isExact /> },
  { title: "Took", width: "7em", kind: "minor number", cell: runTimeOf },
];

export function JobsPage(): VNode {
  const { folderKey, folderName } = useFolder();
  const { open, process, show = "all" } = useView();
  const conditions = [filters[show]?.condition, process && `ReleaseKey eq ${odataString(process)}`];
  const query = { $filter: conditions.filter(Boolean).join(" and ") || undefined, $top: pageSize };
  const { value: page, failure } = useLive<ODataList<Job>>(
    JSON.stringify(query),
    (known) => (known?.value.some(({ State }) => !hasEnded(State)) ? 2000 : 10_000),
    () => send(jobRoutes.list, { folderKey, query }),
  );
  const total = page?.["@odata.count"] ?? 0;
  const tabs = Object.entries(filters).map(([id, { title }]): [string, string] => [id, title]);
  const empty = (
    <Empty
      icon="play"
      title={query.$filter ? "No such jobs" : `No jobs in ${folderName}`}
      hint="A job is one run of a process, or one refresh of a server's tools."
    >
      <a class="button" href={linkToPage("processes")}>
        Go to Processes
      </a>
    </Empty>
  );
  return (
    <Page
      title="Jobs"
      within={folderName}
      action={<Tabs label="State" shape="segments" tabs={tabs} current={show} viewOf={(id) => ({ show: id })} />}
    >
      {process && (
        <p class="page-note">
          Only one process's jobs. <a href={linkTo({ process: undefined })}>Show all</a>
        </p>
      )}
      {total > pageSize && (
        <p class="page-note">
          The newest {pageSize} of {total.toLocaleString()}. <code>uip or jobs list</code> reaches the rest.
        </p>
      )}
      <Listing
        noun="job"
        loaded={{ value: page?.value, failure }}
        columns={columns}
        keyOf={({ Key }) => Key}
        linkOf={({ Key }) => linkTo({ open: Key })}
        textOf={(job) => [titleOf(job), job.Key]}
        stateOf={({ State }) => State}
        empty={empty}
      />
      {open && <JobPanel key={open} jobKey={open} />}
    </Page>
  );
}

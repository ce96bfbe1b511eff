import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { hasEnded, type Job, type JobState, jobRoutes } from "../../api/routes/jobs.ts";
import { exactJsonIn } from "../../formats/json.ts";
import { reloadViews, send } from "../data/api.ts";
import { useLive } from "../data/use-load.ts";
import { linkToPage, navigate } from "../data/view.ts";
import { useFolder } from "../data/workspace.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { confirm } from "../ui/confirm.tsx";
import { duration, indented } from "../ui/format.ts";
import { Facts, Status, Time, type Tone } from "../ui/labels.tsx";
import { Modal } from "../ui/modal.tsx";
import { FailureNotice, Waiting, WhenLoaded } from "../ui/states.tsx";

const tones: Partial<Record<JobState, Tone>> = { Successful: "good", Faulted: "bad", Stopped: "idle" };

export function JobStatus({ job: { State } }: { job: Job }): VNode {
  return <Status tone={tones[State] ?? "warn"}>{State}</Status>;
}

export function titleOf({ ReleaseKey, ReleaseName }: Job): string {
  return ReleaseKey ? ReleaseName : `Refresh of ${ReleaseName}`;
}

export function runTimeOf({ StartTime, EndTime }: Job): string | undefined {
  return StartTime && EndTime && duration(Date.parse(EndTime) - Date.parse(StartTime));
}

/** Follows a job until it ends. */
export function JobPanel({ jobKey }: { jobKey: string }): VNode {
  const { folderKey, canEdit } = useFolder();
  const loaded = useLive<Job>(
    jobKey,
    (known) => (known && !hasEnded(known.State) ? 500 : undefined),
    () => send(jobRoutes.get, { folderKey, params: { key: jobKey } }),
  );
  const { value: job, failure } = loaded;
  // So that the list behind the panel agrees with it.
  useEffect(() => (job && !hasEnded(job.State) ? reloadViews : undefined), [job?.State]);
  return (
    <Modal
      shape="drawer"
      title={job ? titleOf(job) : "Job"}
      aside={job && <JobStatus job={job} />}
      onClose={() => navigate({ open: undefined })}
    >
      <WhenLoaded loaded={loaded}>
        {(job) => (
          <>
            <div class="sheet-body">
              {failure && <FailureNotice failure={failure} />}
              <Details job={job} />
            </div>
            {!hasEnded(job.State) && (canEdit || showsData(job)) && (
              <div class="sheet-foot">
                <Button onClick={() => stop(job)}>Stop</Button>
              </div>
            )}
          </>
        )}
      </WhenLoaded>
    </Modal>
  );
}

/** True for whoever started the job, and for admins. */
function showsData({ InputArguments, OutputArguments, Info }: Job): boolean {
  return (InputArguments ?? OutputArguments ?? Info) !== undefined;
}

function Details({ job }: { job: Job }): VNode {
  const { Key, State, ReleaseKey, ReleaseName, CreationTime, EndTime, Info } = job;
  const facts = {
    Process: ReleaseKey && <a href={linkToPage("processes", { open: ReleaseKey })}>{ReleaseName}</a>,
    Key: <code>{Key}</code>,
    Created: <Time at={CreationTime} isExact />,
    Ended: EndTime && <Time at={EndTime} isExact />,
    Took: runTimeOf(job),
  };
  const section = (title: string, text: string | undefined, isLog?: boolean): ComponentChildren =>
    text && (
      <section class="stack" aria-label={title}>
        <h3>{title}</h3>
        <Code text={text} what={title.toLowerCase()} isLog={isLog} />
      </section>
    );
  return (
    <>
      {!hasEnded(State) && <Waiting>Waiting for the job to end.</Waiting>}
      {State !== "Successful" && section("Reason", Info, true)}
      {section("Output", readable(job.OutputArguments))}
      <Facts facts={facts} />
      {section("Input", readable(job.InputArguments))}
      {(ReleaseKey || State === "Faulted") && !showsData(job) && (
        <p class="muted">
          Only whoever started this job, and admins, see {ReleaseKey ? "its input and output" : "why it failed"}.
        </p>
      )}
    </>
  );
}

/** A program that printed plain text has it as a JSON string. */
function readable(json: string | undefined): string | undefined {
  const value = json && exactJsonIn(json);
  return typeof value === "string" ? value : value === undefined ? json : indented(value);
}

async function stop(job: Job): Promise<void> {
  const consequence = "Its program is ended. What it has done so far is not undone.";
  if (!(await confirm({ title: `Stop ${titleOf(job)}?`, consequence, verb: "Stop" }))) return;
  await send(jobRoutes.stop, { folderKey: job.FolderKey, body: { jobIds: [job.Id] } });
}

import { spawnChild } from "../../children/spawn.ts";
import { checkArguments } from "../../mcp/arguments.ts";
import { nestsDeeperThan } from "../../mcp/json-scan.ts";
import { Scrubber } from "../../mcp/scrubber.ts";
import { readCapped } from "../../net/capped.ts";
import { launchOf } from "../folders/programs.ts";
import { findProcess, programOf, type StoredProcess } from "../registry/processes.ts";
import { settings } from "../store/settings.ts";
import type { JobData, JobEnd } from "./records.ts";
import type { JobRun } from "./runner.ts";

const maxOutputBytes = 4 * 2 ** 20;

/** Runs a job's program to its end. */
export async function runProcess({ hub, caller, job, signal }: JobRun): Promise<JobEnd> {
  const process = await findProcess(hub.store.db, job.target_id);
  const { maxNesting } = await settings(hub.store);
  const launch = await launchOf(
    hub,
    caller,
    { id: process.id, folderKey: process.folder_key },
    await programOf(hub.store, process),
  );
  const child = spawnChild(launch);
  child.write(`${(await hub.store.unseal<JobData>("jobs", job)).input ?? "{}"}\n`);
  child.endInput();

  const early = Promise.withResolvers<JobEnd>();
  const seconds = process.timeout_seconds;
  const timer = setTimeout(
    () => early.resolve({ state: "Faulted", info: `It ran past its timeout of ${seconds} s.` }),
    seconds * 1000,
  );
  if (signal.aborted) early.resolve(signal.reason);
  signal.addEventListener("abort", () => early.resolve(signal.reason));

  const natural = async (): Promise<JobEnd> => {
    const printed = await readCapped(new Response(child.output), maxOutputBytes, "The job's output");
    const { exitCode, summary, stderr } = await child.ended;
    if (exitCode === 0) {
      const scrubber = new Scrubber(launch.secrets);
      const { output, ...end } = await resultOf(process, new TextDecoder().decode(printed).trim(), maxNesting);
      return { ...scrubber.data(end), output: output && (await scrubber.longText(output, caller.userId)) };
    }
    if (exitCode !== null) return { state: "Faulted", info: `It ${summary}.`, detail: stderr };
    return { state: "Faulted", info: "It could not run to its end.", detail: `It ${summary}.\n${stderr}`.trim() };
  };
  try {
    return await Promise.race([natural(), early.promise]);
  } finally {
    clearTimeout(timer);
    await child.stop();
  }
}

/** Text that is not JSON is a result too, as a string, so that a script needs no changes to be a tool. */
async function resultOf({ id, output_schema }: StoredProcess, printed: string, maxNesting: number): Promise<JobEnd> {
  const output = isJson(printed) ? printed : printed ? JSON.stringify(printed) : "{}";
  if (nestsDeeperThan(output, maxNesting))
    return { state: "Faulted", info: `Its output is nested deeper than the limit of ${maxNesting} levels.` };
  const problems = output_schema ? await checkArguments(JSON.parse(output_schema), JSON.parse(output), id) : [];
  if (problems.length === 0) return { state: "Successful", output };
  return { state: "Faulted", output, info: `Its output does not fit its output schema: ${problems.join(" ")}` };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

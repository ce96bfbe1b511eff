import * as v from "valibot";
import type { FailureDetails } from "../../diagnostics/failure.ts";
import { defineRoutes, OData, orchestrator, replyOf } from "../route.ts";
import { jsonText } from "../schema.ts";
import { type ODataList, odataQuery } from "./odata.ts";

export const jobStates = [
  "Pending",
  "Running",
  "Stopping",
  "Terminating",
  "Suspended",
  "Resumed",
  "Successful",
  "Faulted",
  "Stopped",
] as const;

export type JobState = (typeof jobStates)[number];

export function hasEnded(state: JobState): boolean {
  return state === "Successful" || state === "Faulted" || state === "Stopped";
}

export interface Job {
  Key: string;
  Id: number;
  State: JobState;
  ReleaseName: string;
  ReleaseKey?: string;
  FolderKey?: string;
  Source?: string;
  Type?: string;
  /** Only a tenant sends these three. The last is the `Id` of the job's folder. */
  JobPriority?: string;
  HostMachineName?: string;
  OrganizationUnitId?: number;
  CreationTime: string;
  StartTime?: string;
  EndTime?: string;
  /** A hub shows these three only to whoever started the job, and to admins. The arguments are JSON in a string. */
  Info?: string;
  InputArguments?: string;
  OutputArguments?: string;
  /** How to fix its failure. Only a hub sends it, and only to an editor who sees `Info`. */
  Remedy?: Pick<FailureDetails, "action" | "instructions">;
}

const jobs = `${orchestrator}/odata/Jobs` as const;

export const jobRoutes = defineRoutes({
  list: {
    method: "GET",
    path: jobs,
    evidence: "confirmed",
    access: "user",
    anyFolder: true,
    query: odataQuery,
    reply: replyOf<ODataList<Job>>(),
  },
  get: {
    method: "GET",
    path: `${jobs}/${OData}.GetByKey(identifier={key})`,
    evidence: "confirmed",
    access: "user",
    about: "job",
    reply: replyOf<Job>(),
  },
  start: {
    method: "POST",
    path: `${jobs}/${OData}.StartJobs`,
    evidence: "confirmed",
    access: "user",
    status: 201,
    acts: true,
    body: v.object({
      startInfo: v.object({
        ReleaseKey: v.nullish(v.string()),
        ReleaseName: v.nullish(v.string()),
        InputArguments: v.nullish(jsonText),
      }),
    }),
    reply: replyOf<ODataList<Job>>(),
  },
  stop: {
    method: "POST",
    path: `${jobs}/${OData}.StopJobs`,
    evidence: "confirmed",
    access: "user",
    body: v.object({ jobIds: v.array(v.number()), strategy: v.optional(v.picklist(["SoftStop", "Kill"])) }),
  },
});

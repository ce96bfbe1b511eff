import * as v from "valibot";
import { argumentsSchema } from "../arguments.ts";
import { confinementFields } from "../confinement.ts";
import { variablesSchema } from "../pairs.ts";
import { defineRoutes, hubApi, orchestrator, replyOf } from "../route.ts";
import { count, fields, jsonText, text } from "../schema.ts";
import { type ODataList, odataQuery } from "./odata.ts";

/** Each category's `ProcessType` in Orchestrator. */
export const processTypes = {
  automation: "Process",
  agent: "Agent",
  "agentic-process": "ProcessOrchestration",
  "api-workflow": "Api",
  "mcp-server": "MCPServer",
} as const;

export type ProcessCategory = keyof typeof processTypes;

export const processCategories = Object.keys(processTypes) as ProcessCategory[];

export const defaultTimeoutSeconds = 600;

/** Undefined for a type that only a tenant has. */
export function categoryOf({ ProcessType }: Process): ProcessCategory | undefined {
  return processCategories.find((category) => processTypes[category] === ProcessType);
}

/** What Orchestrator calls a release. On a hub it is a local program. */
export interface Process {
  Key: string;
  Id: number;
  Name: string;
  ProcessKey: string;
  ProcessVersion: string;
  ProcessType: string;
  Description?: string;
  IsLatestVersion?: boolean;
  FolderKey?: string;
  /** JSON Schemas, each in a string. */
  Arguments?: { Input?: string; Output?: string };
  /** On a hub, for editors: the payload that would leave the process as it is, with secrets masked. */
  Definition?: v.InferInput<typeof processBody>;
  /** On a hub: whether its program is kept from the hub's files. */
  Confined?: boolean;
  /** In a hub's reply to a write. */
  Warnings?: string[];
}

export const processBody = fields({
  name: text(1, 100),
  category: v.picklist(processCategories),
  description: v.optional(text(0, 4000)),
  command: text(1, 4000),
  arguments: v.optional(argumentsSchema),
  environmentVariables: v.optional(variablesSchema),
  cwd: v.optional(text(0, 4000)),
  ...confinementFields,
  inputSchema: v.optional(jsonText),
  outputSchema: v.optional(jsonText),
  timeoutSeconds: v.optional(
    v.pipe(v.number(), v.integer("must be a whole number."), v.minValue(1), v.maxValue(604_800)),
  ),
});

export type ProcessBody = v.InferOutput<typeof processBody>;

/** What we read of an entry in the Resource Catalog. */
export interface CatalogEntity {
  entityKey: string;
  name: string;
  description?: string;
  entityType: string;
  entitySubType?: string;
  folderKey?: string;
  folders?: { key: string; displayName: string; fullyQualifiedName?: string }[];
}

const processes = `${hubApi}/processes` as const;

export const processRoutes = defineRoutes({
  list: {
    method: "GET",
    path: `${orchestrator}/odata/Releases`,
    evidence: "confirmed",
    access: "user",
    anyFolder: true,
    query: odataQuery,
    reply: replyOf<ODataList<Process>>(),
  },
  search: {
    method: "GET",
    path: "/resourcecatalog_/Entities/Search",
    evidence: "confirmed",
    access: "user",
    anyFolder: true,
    query: v.object({
      name: v.optional(v.string()),
      entityTypes: v.optional(v.string()),
      entitySubType: v.optional(v.string()),
      skip: v.optional(count),
      take: v.optional(count),
    }),
    reply: replyOf<{ count: number; value: CatalogEntity[] }>(),
  },
  create: {
    method: "POST",
    path: processes,
    evidence: "hub",
    access: "admin",
    status: 201,
    body: processBody,
    reply: replyOf<Process>(),
  },
  /** Fields that are left out are kept. */
  update: {
    method: "PATCH",
    path: `${processes}/{key}`,
    evidence: "hub",
    access: "admin",
    about: "process",
    body: v.partial(processBody),
    reply: replyOf<Process>(),
  },
  delete: { method: "DELETE", path: `${processes}/{key}`, evidence: "hub", access: "admin", about: "process" },
});

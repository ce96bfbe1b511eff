import * as v from "valibot";
import type { ConfinementFields } from "./confinement.ts";
import { type Guardrail, guardrail } from "./guardrail.ts";
import type { Health } from "./health.ts";
import type { PackageReference, Runtime } from "./package.ts";
import { type NewRule, newRules, type ReadOnlyMarks, readOnlyMarks } from "./rule.ts";
import { displayName, guid, slug, text } from "./schema.ts";
import { type ToolFilter, toolFilter } from "./tool-filter.ts";

export const isolations = ["user", "shared", "session"] as const;

export type Isolation = (typeof isolations)[number];

/** A server as it is read. Secrets are masked, and the `user` role sees none of the settings. */
export interface Server extends ConfinementFields, Partial<Health> {
  id: string;
  name: string;
  slug: string;
  description?: string;
  version?: string;
  /** A server type's `wireValue`. */
  type: number;
  /** 1 while the last attempt to reach the server, with its present settings, succeeded. */
  status: 0 | 1;
  isActive: boolean;
  folderKey: string;
  mcpUrl: string;
  command?: string;
  /** A command's arguments, a remote server's URI or a platform server's service. */
  arguments?: string;
  /** A command's variables, or the headers of a remote or swagger server. */
  environmentVariables?: string;
  processKey?: string;
  swaggerUrl?: string;
  useRelay?: boolean;
  useAllTools?: boolean;
  connectionId?: string;
  runtimesCount?: number;
  createdAt: string;
  createdBy?: string;
  updatedAt?: string;

  // Only a hub sends the rest.
  toolCount?: number;
  pinTools?: boolean;
  toolFilter?: ToolFilter;
  rules?: NewRule[];
  readOnlyTools?: ReadOnlyMarks;
  guardrails?: Guardrail[];
  isolation?: Isolation;
  cwd?: string;
  /** For a command server that runs a package. Its `command` is then one of the package's programs. */
  package?: PackageReference;
  runtime?: Runtime;
  userConfig?: Record<string, string>;
  /** For a server that runs a program on the hub: whether that program is kept from the hub's files. */
  confined?: boolean;
  baseUrl?: string;
  filters?: string[];
  selectedToolNames?: string[];
  lastFailure?: { at: string; message: string; stderr?: string };
  /** Changes with every update; see `ifMatch`. */
  etag?: string;
  /** In the reply to a write: what the user should know, such as operations that were skipped. */
  warnings?: string[];
}

/** The fields of every server's payload. */
export const commonFields = {
  name: v.pipe(displayName, v.description("Display name")),
  slug: v.optional(v.pipe(slug, v.description("The last part of the URL; by default, the name in lower case"))),
  description: v.optional(text(0, 500)),
  version: v.optional(text(0, 20)),
  isActive: v.optional(v.pipe(v.boolean(), v.description("An inactive server cannot be called"))),
  pinTools: v.optional(v.pipe(v.boolean(), v.description("Hide tools that differ from the stored ones (hub only)"))),
  toolFilter: v.optional(
    v.pipe(toolFilter, v.description("Serve only the tools in allow, less those in deny (hub only)")),
  ),
  rules: v.optional(v.pipe(newRules, v.description("Calls to deny, limit or hold for approval (hub only)"))),
  readOnlyTools: v.optional(
    v.pipe(readOnlyMarks, v.description("Tools that are read-only (yes) or not (no), whatever they claim (hub only)")),
  ),
  guardrails: v.optional(v.pipe(v.array(guardrail), v.description("Checks of arguments and results (hub only)"))),
  isolation: v.optional(
    v.pipe(v.picklist(isolations), v.description("Who shares a child or upstream session (hub only)")),
  ),
};

export const hubOnlyFields = ["pinTools", "toolFilter", "rules", "readOnlyTools", "guardrails", "isolation"];

/** What a new server has unless it is given something else. */
export const newServerFields = { description: "", version: "1.0.0" };

export type CommonFields = v.InferOutput<v.ObjectSchema<typeof commonFields, undefined>>;

/** The fields of whatever can take its `Authorization` header from an OAuth connection. */
export const connectionFields = {
  connectionId: v.optional(v.pipe(guid, v.description("The default OAuth connection"))),
  clearConnectionId: v.optional(v.pipe(v.boolean(), v.description("Remove the default connection"))),
};

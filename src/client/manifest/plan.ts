import * as v from "valibot";
import { processCategories } from "../../api/routes/processes.ts";
import { fields, validate } from "../../api/schema.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure, type FailureCode, invalidField } from "../../diagnostics/failure.ts";
import { isRecord } from "../../formats/json.ts";
import { requireHub } from "../client.ts";
import type { ManifestContext, Section, Step } from "./section.ts";
import { atPath } from "./section.ts";
import { sections } from "./sections.ts";

const entries = v.optional(v.array(v.custom<Payload>(isRecord, "must be an object.")));
const manifestSchema = fields({ processes: entries, servers: entries, toolsets: entries, agents: entries });

type Manifest = v.InferOutput<typeof manifestSchema>;

export interface PlannedStep extends Step {
  section: Section;
  /** The entry, where it is in the manifest, and the rows that it was compared with. A deletion has none. */
  source?: { entry: Payload; path: string; rows: object[] };
}

/** Failures that concern one entry. Any other, such as a lost connection, ends the check. */
const entryFailures: FailureCode[] = [
  "invalid_argument",
  "not_found",
  "not_supported",
  "permission_denied",
  "too_large",
];

const maxProblemsShown = 20;

export function readManifest(value: unknown): Manifest {
  if (isRecord(value) && "mcpServers" in value) {
    throw new Failure("invalid_argument", "This is an MCP client's config, not the output of 'agenthub export'.", {
      instructions: "Register its servers with 'uip agenthub mcp import'.",
    });
  }
  const manifest = validate(manifestSchema, value);
  if (sections.some(({ key }) => manifest[key])) return manifest;
  throw new Failure("invalid_argument", "The file lists no processes, servers, toolsets or agents.", {
    instructions: "'uip agenthub export' prints a file to start from.",
  });
}

/** Everything that applying a manifest would do, in order. It only reads, and names every bad entry at once. */
export async function planManifest(
  context: ManifestContext,
  manifest: Manifest,
  { prune }: { prune: boolean },
): Promise<PlannedStep[]> {
  context.processes.declared = {
    entries: (manifest.processes ?? []).map(({ name, category }) => ({
      name: String(name),
      category: processCategories.find((known) => known === category),
    })),
    isComplete: prune && manifest.processes !== undefined && context.client.target === "hub",
  };
  const steps: PlannedStep[] = [];
  const deletions: PlannedStep[] = [];
  const problems: Failure[] = [];
  for (const section of sections) {
    const listed = manifest[section.key];
    // A section that the file leaves out is not touched, even with --prune.
    if (!listed) continue;
    const rows = await section.list(context);
    if (!rows && listed.length > 0) throw unsupported(context, section);
    const names = new Set<string>();
    for (const [index, entry] of listed.entries()) {
      const source = { entry, path: `${section.key}.${index}`, rows: rows ?? [] };
      try {
        steps.push({
          ...(await atPath(source.path, () => checkEntry(context, section, source, names))),
          section,
          source,
        });
      } catch (error) {
        if (!(error instanceof Failure && entryFailures.includes(error.code))) throw error;
        problems.push(error);
      }
    }
    const unlisted = (prune ? (rows ?? []) : []).filter(
      (row) => !names.has(section.nameOf(row).toLowerCase()) && !section.whyLeftOut?.(row),
    );
    deletions.unshift(
      ...unlisted.map((row) => ({
        section,
        name: section.nameOf(row),
        status: "deleted" as const,
        write: section.deletion(context, row),
      })),
    );
  }
  if (problems[0]) throw combined(problems[0], problems);
  return requireAdminIfNeeded(context, [...steps, ...deletions]);
}

async function checkEntry(
  context: ManifestContext,
  section: Section,
  { entry, rows }: { entry: Payload; rows: object[] },
  names: Set<string>,
): Promise<Step> {
  const step = await section.plan(context, entry, rows);
  if (names.has(step.name.toLowerCase()))
    throw invalidField("slug" in entry ? "slug" : "name", `'${step.name}' is listed twice.`, "Keep one of the two.");
  names.add(step.name.toLowerCase());
  return step;
}

function requireAdminIfNeeded({ client, isAdmin }: ManifestContext, steps: PlannedStep[]): PlannedStep[] {
  const forAdmins = steps.filter(({ status, write }) => status !== "unchanged" && write.needsAdmin);
  if (client.target !== "hub" || isAdmin || forAdmins.length === 0) return steps;
  throw new Failure(
    "permission_denied",
    `Only an admin decides what the hub executes: ${forAdmins.map(({ name }) => name).join(", ")}.`,
    {
      instructions: "Nothing was changed. Ask an admin to apply the file, or leave those as they are.",
    },
  );
}

function unsupported({ client }: ManifestContext, { key }: Section): Failure {
  if (key === "processes") requireHub(client, "Making processes");
  return new Failure("not_supported", `This login's target has no ${key}.`, {
    instructions: "Take them out of the file.",
  });
}

function combined(first: Failure, problems: Failure[]): Failure {
  const shown = problems.slice(0, maxProblemsShown);
  const more = problems.length > shown.length ? [`And ${problems.length - shown.length} more.`] : [];
  const advice = new Set(shown.flatMap(({ details }) => details.instructions ?? []));
  return new Failure(first.code, [...shown.map(({ message }) => message), ...more].join(" "), {
    reason: first.details.reason,
    fields: Object.assign({}, ...shown.map(({ details }) => details.fields)),
    instructions: ["Nothing was changed.", ...advice].join(" "),
  });
}

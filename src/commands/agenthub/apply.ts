import { type Removal, removalRoutes } from "../../api/routes/removals.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { defineCommand, type Outcome } from "../../cli/command.ts";
import { requireYes } from "../../cli/confirm.ts";
import type { PlannedStep } from "../../client/manifest/plan.ts";
import type { ManifestContext, Step } from "../../client/manifest/section.ts";
import { type InFolder, listServers } from "../../client/servers/read.ts";
import { connectToFolder, folderFlags } from "../scope/folder.ts";
import { confirmRemoval, sideEffectsOf } from "../scope/removal.ts";
import { dryRunFlag, dryRunOutcome } from "./dry-run.ts";

/** Larger than other payloads' limit, since an export holds whole OpenAPI documents. */
const maxFileBytes = 256 * 2 ** 20;

export default defineCommand({
  meta: {
    description: "Make a folder match a file from export",
    details:
      "It checks the whole file before it changes anything, and deletes last. It is safe to run again after a " +
      "failure. **** keeps a stored secret.",
  },
  effect: "writes",
  code: "AgentHubApply",
  args: {
    file: {
      type: "string",
      required: true,
      valueHint: "path",
      description: "The file, as JSON or YAML; - reads stdin",
    },
    prune: { type: "boolean", description: "Delete what the file's lists do not have" },
    yes: {
      type: "boolean",
      alias: "y",
      description: "Confirm pruning, and that secrets or asset references are dropped",
    },
    ...dryRunFlag,
    ...folderFlags,
  },
  examples: [
    "uip agenthub apply --file shared.json --folder-path Shared --prune --dry-run",
    "uip agenthub apply --file shared.json --folder-path Shared --prune --yes",
  ],
  async run(invocation) {
    const { args, log, progress } = invocation;
    const { openPayloadFile } = await import("../../files/payload.ts");
    const { planManifest, readManifest } = await import("../../client/manifest/plan.ts");
    const { manifestContext } = await import("../../client/manifest/section.ts");
    const { applyPlan } = await import("../../client/manifest/apply.ts");
    const file = await openPayloadFile(args.file, maxFileBytes);
    const confirm = ({ name, lostSecrets = [] }: Step): void => {
      if (lostSecrets.length > 0) requireYes(args, `drops ${lostSecrets.join(", ")} from '${name}'`);
    };
    try {
      const manifest = readManifest(file.value);
      const context = await manifestContext(await connectToFolder(invocation), (message) => log.warn(message));
      progress("Checking the file");
      const steps = await planManifest(context, manifest, { prune: args.prune ?? false });
      if (args["dry-run"]) return preview(steps);
      if (args.prune) confirmRemoval(invocation, pruning(steps), await sideEffectsOfPruning(context, steps));
      steps.forEach(confirm);
      progress("Applying the file");
      const items = await applyPlan(context, steps, confirm);
      return { data: { items }, instructions: await adviceOnNewServers(context, steps) };
    } catch (error) {
      throw file.locate(error);
    }
  },
});

function preview(steps: PlannedStep[]): Outcome {
  const items = steps.map(({ section, name, status, lostSecrets, write }) => ({
    kind: section.noun,
    name,
    status,
    droppedSecrets: lostSecrets?.length ? lostSecrets : undefined,
    payload: status === "unchanged" ? undefined : write.resolved,
  }));
  const writes = steps.filter(({ status }) => status !== "unchanged").map(({ write }) => write);
  return { ...dryRunOutcome(writes, { items }), verbatim: ["payload"] };
}

function pruning(steps: PlannedStep[]): string {
  const deleted = steps
    .filter(({ status }) => status === "deleted")
    .map(({ section, name }) => `the ${section.noun} '${name}'`);
  if (deleted.length === 0) return "deletes whatever the file does not list (now, nothing)";
  return `deletes ${deleted.join(", ")}`;
}

async function sideEffectsOfPruning(
  { client, folderKey, processes }: ManifestContext,
  steps: PlannedStep[],
): Promise<Removal | undefined> {
  const removes: Removal["removes"] = [];
  const keyOf = async (name: string): Promise<string> =>
    (await processes.in(folderKey)).find(({ Name }) => Name === name)?.Key ?? "";
  for (const { status, section, name } of steps) {
    if (status !== "deleted") continue;
    const sideEffects = await (section.noun === "process"
      ? sideEffectsOf(client, removalRoutes.process, { params: { key: await keyOf(name) } })
      : sideEffectsOf(client, removalRoutes[section.noun], { folderKey, params: { slug: name } }));
    removes.push(...(sideEffects?.removes ?? []));
  }
  return removes.length > 0 ? { removes, breaks: [], blockedBy: [], signsOutCaller: false } : undefined;
}

async function adviceOnNewServers(folder: InFolder, steps: PlannedStep[]): Promise<string | undefined> {
  const created = steps
    .filter(({ section, status }) => section.key === "servers" && status === "created")
    .map(({ name }) => name);
  if (created.length === 0) return undefined;
  const empty = (await listServers(folder)).filter(
    (server) => created.includes(server.slug) && !server.toolCount && !typeOf(server).tools,
  );
  if (empty.length === 0) return undefined;
  return `Store the tools of the new servers with 'uip agenthub mcp refresh-tools <slug>': ${empty.map(({ slug }) => slug).join(", ")}.`;
}

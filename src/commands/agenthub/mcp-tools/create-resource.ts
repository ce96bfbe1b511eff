import type { FlagValues } from "../../../api/flags.ts";
import type { Payload } from "../../../api/server-types/server-type.ts";
import { defineCommand } from "../../../cli/command.ts";
import { conflictingInput, missingInput, payloadFlags, withInput } from "../../../cli/input.ts";
import type { Client } from "../../../client/client.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { findCandidate } from "./catalog.ts";
import { mcpFlag, requireToolSource, retiredFlags } from "./choose.ts";
import {
  contentFromFlags,
  prepareTool,
  resourceFlags,
  targetFolderFlags,
  targetFolderKeyIn,
  withTargetFolder,
} from "./tool-input.ts";

export default defineCommand({
  meta: {
    description: "Serve a process as a tool of a uipath server",
    details:
      "With --target-name, the tool's name and description default to the process's. On a hub its schemas do too, " +
      "and follow the process when it changes.",
  },
  effect: "writes",
  code: "AgentHubMcpToolsCreate",
  args: {
    ...mcpFlag,
    ...resourceFlags,
    ...targetFolderFlags,
    ...payloadFlags,
    ...dryRunFlag,
    ...retiredFlags,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp-tools create-resource --mcp invoice-mcp --category automation --target-name ApproveInvoice --description 'Approves an invoice' --folder-path Shared",
  ],
  run(invocation) {
    const { args } = invocation;
    return withInput(args, resourceFlags, async (payload) => {
      const folder = await connectToFolder(invocation);
      const { slug } = await requireToolSource("picked", folder, invocation);
      const flagged = await targetFolderKeyIn(folder.client, args);
      const given = payload ? payload.value : await fromFlags(folder.client, flagged ?? folder.folderKey, args);
      return sendOrPreview(invocation, prepareTool(folder, slug, withTargetFolder(given, flagged, folder)));
    });
  },
});

async function fromFlags(client: Client, folderKey: string, args: FlagValues<typeof resourceFlags>): Promise<Payload> {
  const { category, "target-name": targetName, "target-identifier": targetIdentifier } = args;
  if (targetName !== undefined && targetIdentifier !== undefined) {
    throw conflictingInput("--target-name", "--target-identifier");
  }
  if (!category || !(targetName?.trim() || targetIdentifier)) {
    throw missingInput(
      "A tool needs --category, and one of --target-name and --target-identifier.",
      "'uip agenthub mcp-tools candidates' lists the processes.",
    );
  }
  const candidate = targetName ? await findCandidate(client, { category, name: targetName, folderKey }) : undefined;
  return {
    name: args.name ?? candidate?.name,
    processType: category,
    description: candidate?.description || undefined,
    targetIdentifier: candidate?.id,
    ...contentFromFlags(args),
  };
}

import type { Flags } from "../../../api/flags.ts";
import { defineCommand } from "../../../cli/command.ts";
import { givenFlags, payloadFlags, withInput } from "../../../cli/input.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";
import { mcpFlag, requireToolSource, retiredFlags } from "./choose.ts";
import { prepareTool, resourceFlags, targetFolderFlags, targetFolderKeyIn, withTargetFolder } from "./tool-input.ts";

/** UiPath's CLI takes these here and ignores them, so scripts may hold them. */
const ignoredFlags: Flags = Object.fromEntries(
  Object.entries(resourceFlags).map(([name, flag]) => [name, { ...flag, hidden: true }]),
);

export default defineCommand({
  meta: {
    description: "Add a tool to a uipath server from a payload",
    details: "'uip agenthub mcp-tools template raw' prints a payload to edit.",
  },
  effect: "writes",
  code: "AgentHubMcpToolsCreate",
  args: {
    ...mcpFlag,
    ...payloadFlags,
    ...targetFolderFlags,
    ...dryRunFlag,
    ...ignoredFlags,
    ...retiredFlags,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp-tools create-raw --mcp invoice-mcp --file tool.json --folder-path Shared"],
  run(invocation) {
    const { args, log } = invocation;
    return withInput(args, {}, async (payload) => {
      const ignored = givenFlags(args, ignoredFlags);
      if (ignored.length > 0) log.warn(`Ignored ${ignored.join(", ")}: create-raw reads only the payload.`);
      const folder = await connectToFolder(invocation);
      const { slug } = await requireToolSource("picked", folder, invocation);
      const flagged = await targetFolderKeyIn(folder.client, args);
      return sendOrPreview(invocation, prepareTool(folder, slug, withTargetFolder(payload?.value, flagged, folder)));
    });
  },
});

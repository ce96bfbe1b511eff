import { healthStates } from "../../../api/health.ts";
import type { Server } from "../../../api/server.ts";
import { serverTypeNames, serverTypes } from "../../../api/server-types/index.ts";
import { defineCommand } from "../../../cli/command.ts";
import { containsText, itemsPage, pageFlags } from "../../../cli/paging.ts";
import { listServers } from "../../../client/servers/read.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { allFoldersFlag, readFolders } from "../../scope/all-folders.ts";
import { folderFlags } from "../../scope/folder.ts";
import { serverLabels, statusWords } from "./labels.ts";

export default defineCommand({
  meta: { description: "List a folder's servers" },
  effect: "reads",
  code: "AgentHubMcpList",
  args: {
    type: { type: "enum", options: serverTypeNames, description: "Only servers of this type" },
    status: {
      type: "string",
      valueHint: "0|1",
      description: "Only disconnected (0) or connected (1) servers; the word works too",
    },
    health: { type: "enum", options: healthStates, description: "Only servers with this health (hub only)" },
    name: { type: "string", valueHint: "text", description: "Only servers whose name contains this, in any case" },
    ...pageFlags,
    ...folderFlags,
    ...allFoldersFlag,
  },
  examples: [
    "uip agenthub mcp list --folder-path Shared --type uipath --name invoice",
    "uip agenthub mcp list --all-folders --output table",
  ],
  async run(invocation) {
    const { args } = invocation;
    const everywhere = args["all-folders"];
    const found = await readFolders(invocation, (client, folderKey) => listServers({ client, folderKey }));
    if (args.health && found.some(({ row }) => !row.health)) {
      throw new Failure("not_supported", "Only a hub knows its servers' health.", { instructions: "Use --status." });
    }
    const servers = found.map(({ row, folderKey, folderPath }) => ({
      ...row,
      folderKey: row.folderKey ?? folderKey,
      folderPath,
    }));
    const matches = (server: Server): boolean =>
      (args.type === undefined || server.type === serverTypes[args.type].wireValue) &&
      (args.status === undefined || [String(server.status), statusWords[server.status]].includes(args.status)) &&
      (args.health === undefined || server.health === args.health) &&
      containsText(server.name, args.name);
    const distinct = new Map(servers.filter(matches).map((server) => [`${server.folderKey} ${server.slug}`, server]));
    // A tenant has only the status.
    const state = servers.some(({ health }) => health) ? "health" : "status";
    return {
      data: itemsPage([...distinct.values()], args),
      labels: serverLabels,
      columns: ["slug", "name", "type", state, "toolCount", ...(everywhere ? ["folderPath"] : []), "description"],
    };
  },
});

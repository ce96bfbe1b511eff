import { hubRoutes } from "../../../api/routes/hub.ts";
import type { Server } from "../../../api/server.ts";
import type { Invocation } from "../../../cli/command.ts";
import { uipFor } from "../../../client/logins.ts";
import type { InFolder } from "../../../client/servers/read.ts";
import { commandToGetTools } from "../mcp-tools/tool-sources.ts";

/** The instructions that `create` prints. */
export async function nextSteps(
  { profile }: Invocation,
  { client, folderKey }: InFolder,
  server: Server,
): Promise<string> {
  const untilThen = client.target === "hub" ? " Until then, the folder's URL and searches leave it out." : "";
  const step = server.toolCount
    ? `Call a tool with '${uipFor(profile, `agenthub mcp call ${server.slug} <tool> name=value --folder-key ${folderKey}`)}'.`
    : `Give it its tools with '${commandToGetTools(server, folderKey, profile)}', then try 'uip agenthub mcp call'.${untilThen}`;
  if (!client.embedded || (await client.send(hubRoutes.me, {})).isServing) return step;
  return `${step} Its mcpUrl answers only while 'uip hub serve' runs.`;
}

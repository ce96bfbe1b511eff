import { once } from "node:events";
import { defineCommand } from "../../../cli/command.ts";
import { readServer } from "../../../client/servers/read.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

/** How long to wait for replies after stdin closes: a script may have piped its requests in. */
const lastRepliesMs = 10_000;

export default defineCommand({
  meta: {
    description: "Serve one server on stdio, for a desktop client",
    details:
      "It uses the stored login, so the client's config holds no secret, and opens a new session by itself if the hub " +
      "restarts. 'uip agenthub mcp install' writes the config.",
  },
  effect: "runs",
  code: "AgentHubMcpConnect",
  args: { slug: { type: "positional", required: true, description: "The server's slug" }, ...folderFlags },
  examples: ["uip agenthub mcp connect github --folder-path Shared"],
  ownsStdout: true,
  async run(invocation) {
    const { args, log, signal } = invocation;
    const folder = await connectToFolder(invocation);
    const server = await readServer(folder, args.slug);
    const [{ Bridge }, { gatewayOf }, { StdioEndpoint }, { orTimeout }] = await Promise.all([
      import("../../../client/servers/bridge.ts"),
      import("../../../client/servers/mcp.ts"),
      import("../../../mcp/downstream/stdio.ts"),
      import("../../../mcp/upstream/upstream.ts"),
    ]);

    const { stdin, stdout } = process;
    const bridge = new Bridge(gatewayOf(folder.client, server), log);
    const endpoint = new StdioEndpoint(bridge, (line) => stdout.write(`${line}\n`));
    await Promise.race([
      endpoint.read(stdin).then(() => orTimeout(endpoint.drain(), lastRepliesMs)),
      new Promise((readerLeft) => stdout.on("error", readerLeft)),
      signal.aborted || once(signal, "abort"),
    ]);
    stdin.destroy();
    endpoint.close();
    await bridge.close();
    await new Promise((flushed) => stdout.write("", flushed));
    return undefined;
  },
});

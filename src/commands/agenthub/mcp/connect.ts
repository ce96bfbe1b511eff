import { once } from "node:events";
import { defineCommand } from "../../../cli/command.ts";
import { readLogin, usesEnvironment } from "../../../client/logins.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { uipHome } from "../../../files/home.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { emptyServersNote } from "../toolset/toolset.ts";
import { readServed, slugIn, slugOrAll } from "./served.ts";

/** How long to wait for replies after stdin closes: a script may have piped its requests in. */
const lastRepliesMs = 10_000;

export default defineCommand({
  meta: {
    description: "Serve a server, a toolset or a whole folder on stdio, for a desktop client",
    details:
      "It uses the stored login, so the client's config holds no secret, and opens a new session by itself if the hub " +
      "restarts. 'uip agenthub mcp install' writes the config.",
  },
  effect: "runs",
  code: "AgentHubMcpConnect",
  args: { ...slugOrAll, ...folderFlags },
  examples: [
    "uip agenthub mcp connect github --folder-path Shared",
    "uip agenthub mcp connect --all --folder-path Shared",
  ],
  ownsStdout: true,
  async run(invocation) {
    const { args, log, signal, profile } = invocation;
    const slug = slugIn(args);
    // The usual advice, to log in locally, would make a second hub with none of the servers.
    if (!usesEnvironment(profile) && !readLogin(profile)) {
      throw new Failure("unauthenticated", `Not logged in: ${uipHome()} has no profile '${profile}'.`, {
        instructions: `In a terminal where uip reaches the server's hub, run 'uip agenthub mcp install ${slug ?? "--all"} --client <client> --force'. It writes the right UIP_HOME and profile into the client's config.`,
      });
    }
    const folder = await connectToFolder(invocation);
    const served = await readServed(folder, slug);
    const note = "emptyServers" in served && emptyServersNote(served);
    if (note) log.warn(note);
    const [{ Bridge }, { gatewayOf }, { StdioEndpoint }, { orTimeout }] = await Promise.all([
      import("../../../client/servers/bridge.ts"),
      import("../../../client/servers/mcp.ts"),
      import("../../../mcp/downstream/stdio.ts"),
      import("../../../mcp/upstream/upstream.ts"),
    ]);

    const { stdin, stdout } = process;
    const bridge = new Bridge(gatewayOf(folder.client, served), log);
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

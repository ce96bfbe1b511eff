import { type Refresh, serverRoutes } from "../../../api/routes/servers.ts";
import { typeOf } from "../../../api/server-types/index.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireHub } from "../../../client/client.ts";
import { uipFor } from "../../../client/logins.ts";
import { listTools, readServer } from "../../../client/servers/read.ts";
import { mapReply, prepareWrite } from "../../../client/servers/write.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { waitForSuccess } from "../../or/jobs/wait.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, sendOrPreview } from "../dry-run.ts";

const timeoutSeconds = 900;

export default defineCommand({
  meta: {
    description: "Fetch a server's tool definitions again and store them",
    details:
      "For a command or coded server this starts a job that outlives the command; runtimeId is its key for " +
      "'uip or jobs get'. A refresh that fails keeps the old tools.",
  },
  effect: "runs",
  code: "AgentHubMcpRefreshTools",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    wait: { type: "boolean", description: "Wait for the job, and count the tools" },
    digest: {
      type: "string",
      valueHint: "hex",
      description: "Store the tools only if they differ just as 'diff' showed; implies --wait (hub only)",
    },
    ...dryRunFlag,
    ...folderFlags,
  },
  examples: ["uip agenthub mcp refresh-tools local-mcp --wait --folder-path Shared"],
  async run(invocation) {
    const { args, profile, progress } = invocation;
    const folder = await connectToFolder(invocation);
    const { client, folderKey } = folder;
    const { digest } = args;
    if (digest !== undefined) requireHub(client, "--digest");
    const server = await readServer(folder, args.slug);
    const { slug } = server;
    const type = typeOf(server);
    // Pinned tools wait for a person to accept them, even where the server announces its own.
    if (type.refresh === "authored" || (type.registersItself && !server.pinTools)) {
      throw new Failure(
        "invalid_argument",
        `'${slug}' is a ${type.name} server, whose tools are authored, not derived.`,
        {
          instructions: `There is nothing to refresh. ${type.madeBy ?? "Add tools with 'uip agenthub mcp-tools create-resource'."}`,
          nextCommand: uipFor(profile, `agenthub mcp-tools create-resource --mcp ${slug} --folder-key ${folderKey}`),
        },
      );
    }

    const report = async (reply?: Refresh): Promise<object> => {
      const { runtimeId, tools, warnings } = reply ?? {};
      // A job that refuses the digest must not be reported as started.
      if (runtimeId && !args.wait && !digest) return { runtimeId, status: "Started", warnings };
      if (runtimeId) await waitForSuccess(invocation, client, { key: runtimeId, folderKey, timeoutSeconds });
      return { runtimeId, status: "Refreshed", toolCount: (tools ?? (await listTools(folder, slug))).length, warnings };
    };
    progress(`Refreshing the tools of ${slug}`);
    const write = prepareWrite(
      client,
      serverRoutes.refreshTools,
      { folderKey, params: { folderKey, slug }, query: { digest } },
      { slug, folderKey },
    );
    return sendOrPreview(
      invocation,
      mapReply(write, (reply) => report(reply)),
    );
  },
});

import { setTimeout as sleep } from "node:timers/promises";
import { childRoutes, type LogLine } from "../../../api/routes/children.ts";
import { defineCommand } from "../../../cli/command.ts";
import { escapeControls, isBrokenPipe } from "../../../cli/terminal.ts";
import { hasCode } from "../../../diagnostics/failure.ts";
import { absoluteTime, periodFlags } from "../../hub/period.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";

const pollMs = 500;

export default defineCommand({
  meta: {
    description: "Show the stderr, starts and exits of a server's processes",
    details:
      "The hub keeps the last half megabyte for each server, from all replicas, with secrets masked. " +
      "--follow prints plain lines instead of an envelope, until it is interrupted.",
  },
  effect: "reads",
  code: "AgentHubMcpLogs",
  args: {
    slug: { type: "positional", required: true, description: "The server's slug" },
    follow: { type: "boolean", alias: "f", description: "Keep printing new lines" },
    since: periodFlags.since,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp logs github --since 10m --folder-path Shared --output table",
    "uip agenthub mcp logs github --follow --folder-path Shared",
  ],
  blocks: ({ follow }) => follow === true,
  async run(invocation) {
    const { args, signal } = invocation;
    const { client, folderKey } = await connectToFolder(invocation);
    const since = absoluteTime(args.since);
    const read = (after?: number): Promise<{ items: LogLine[]; cursor: number }> =>
      client.send(childRoutes.logs, { folderKey, params: { slug: args.slug }, query: { since, after } });
    let { items, cursor } = await read();
    if (!args.follow) {
      const hint = `Only a server that runs a program has a log. For failed calls: uip hub calls list --server ${args.slug}`;
      const instructions = items.length === 0 && !since ? hint : undefined;
      return { data: { items, count: items.length }, columns: ["at", "user", "pid", "kind", "text"], instructions };
    }

    while (!signal.aborted) {
      if (items.length > 0 && !(await print(items))) break;
      await sleep(pollMs, undefined, { signal }).catch(() => {});
      ({ items, cursor } = await read(cursor).catch((error) => {
        // A hub that restarts is no reason to stop.
        if (signal.aborted || hasCode(error, "network_error")) return { items: [], cursor };
        throw error;
      }));
    }
    return undefined;
  },
});

/** False once the reader has gone, as `grep -m 1` does. */
function print(lines: LogLine[]): Promise<boolean> {
  return Bun.write(Bun.stdout, lines.map(asText).join("")).then(
    () => true,
    (error) => (isBrokenPipe(error) ? false : Promise.reject(error)),
  );
}

function asText({ at, kind, pid, user = "shared", text }: LogLine): string {
  const source = kind === "skipped" && !pid ? "" : ` ${user}${pid ? `[${pid}]` : ""}`;
  return `${escapeControls(`${at}${source} ${kind === "stderr" ? "|" : "*"} ${text}`)}\n`;
}

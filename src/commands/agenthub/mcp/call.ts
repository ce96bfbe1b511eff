import { refusalKey } from "../../../api/routes/gateway.ts";
import type { Server } from "../../../api/server.ts";
import { serverTypes } from "../../../api/server-types/index.ts";
import { defineCommand } from "../../../cli/command.ts";
import { objectFrom } from "../../../cli/input.ts";
import type { Client } from "../../../client/client.ts";
import { type InFolder, listTools } from "../../../client/servers/read.ts";
import { splitPairs, typedArguments } from "../../../client/servers/tool-arguments.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import { Json } from "../../../mcp/json.ts";
import type { Reply } from "../../../mcp/message.ts";
import type { Upstream } from "../../../mcp/upstream/upstream.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { readServed } from "./served.ts";

export default defineCommand({
  meta: {
    description: "Call one of a server's or a toolset's tools",
    details:
      "Each value takes the type that the tool's schema gives it; lists and objects are written as JSON. A name=value " +
      "beside --args or --file replaces that member. Data is the MCP result, and one with isError is exit 1.",
  },
  effect: "runs",
  canBeReadOnly: true,
  code: "AgentHubMcpCall",
  args: {
    slug: { type: "positional", required: true, description: "The server's or toolset's slug" },
    tool: { type: "positional", required: true, description: "The tool's name" },
    arguments: { type: "positional", multiple: true, description: "Its arguments, each as name=value" },
    args: { type: "string", valueHint: "json", description: "The arguments as a JSON object" },
    file: { type: "string", valueHint: "path", description: "The same, from a file; - reads stdin" },
    "read-only": { type: "boolean", description: "Refuse unless the tool is read-only" },
    ...folderFlags,
  },
  extraArgsHint: "Write a tool's argument as name=value, with no dashes.",
  examples: [
    "uip agenthub mcp call everything echo message=hello --folder-path Shared",
    `uip agenthub mcp call everything get-sum --args '{"a": 1, "b": 2}' --folder-path Shared`,
  ],
  async run(invocation) {
    const { args, progress } = invocation;
    const pairs = splitPairs(args.arguments ?? []);
    const given = new Json(JSON.stringify(await objectFrom(args, "args", "file")));
    const folder = await connectToFolder(invocation);
    const served = await readServed(folder, args.slug);
    const server = "servedAs" in served ? undefined : served;
    if (server && args["read-only"]) await requireReadOnly(folder, server, args.tool);
    const [{ gatewayOf, throwHubFailure, toolResultOf, withSession }, { ownCall }] = await Promise.all([
      import("../../../client/servers/mcp.ts"),
      import("../../../mcp/call.ts"),
    ]);

    const note = server && (await newChildNote(folder.client, server));
    // In search mode, a toolset does not list the tools that it can call.
    const listsItsTools = !("servedAs" in served) || served.servedAs === "direct";
    progress(`Calling ${args.tool}`);
    const result = await withSession(gatewayOf(folder.client, served), invocation, async (upstream) => {
      const found = server ? undefined : await findInToolset(upstream, args.tool);
      if (!server && args["read-only"] && !found?.get("readOnly")?.isTrue)
        throw notReadOnly(args.slug, args.tool, "mcp-tools search <words>");
      const schema =
        pairs.size > 0 ? (found ?? (await upstream.tools.known()).get(args.tool))?.get("inputSchema") : undefined;
      const typed = Object.fromEntries(typedArguments(pairs, schema).members);
      const params = Json.of({ name: args.tool, arguments: given.with(typed), _meta: { progressToken: 1 } });
      const notify = (_method: string, notification: Json): void =>
        progress(notification.get("message")?.string ?? `Calling ${args.tool}`);
      const reply = await upstream.call({ ...ownCall("tools/call", params), notify });
      if (reply.result && !reply.result.get("isError")?.isTrue) return reply.result;

      // First, since listing the tools below would restart a server that has just crashed.
      throwHubFailure(reply);
      // Also before the list: a tool that a rule hides is missing from it, and the refusal says why.
      if (reply.result?.get("_meta")?.get(refusalKey))
        throw new Failure("execution_failed", errorText(reply), {
          instructions: "Data holds the whole result.",
          data: reply.result.toData(),
        });
      const tools = listsItsTools ? await upstream.tools.known().catch(() => undefined) : undefined;
      if (tools && !tools.has(args.tool)) throw noSuchTool(args.tool, [...tools.keys()]);
      const failed = toolResultOf(reply);
      throw new Failure("execution_failed", `The tool reported an error: ${errorText(reply) || "it gave no reason."}`, {
        instructions: `Data holds its whole ${reply.error ? "error" : "result"}. ${note ?? ""}`.trim(),
        data: failed.toData(),
      });
    });
    return { data: result.toData(), verbatim: true, instructions: note };
  },
});

/** A toolset may list only its own three tools, but its search finds any other by name. */
async function findInToolset(upstream: Upstream, name: string): Promise<Json | undefined> {
  const { ownCall } = await import("../../../mcp/call.ts");
  const search = Json.of({ name: "search_tools", arguments: { query: name, limit: 1 } });
  const { result } = await upstream.call(ownCall("tools/call", search));
  const [found] = result?.get("structuredContent")?.get("tools")?.items ?? [];
  return found?.get("name")?.string === name ? found : undefined;
}

async function requireReadOnly(folder: InFolder, { slug }: Server, name: string): Promise<void> {
  if ((await listTools(folder, slug)).some(({ mcpName, readOnly }) => mcpName === name && readOnly)) return;
  throw notReadOnly(slug, name, `mcp-tools list --mcp ${slug}`);
}

function notReadOnly(slug: string, name: string, listing: string): Failure {
  return new Failure("not_supported", `Only read-only tools may be called, and '${slug}' has none named '${name}'.`, {
    instructions: `'uip agenthub ${listing}' shows which are. If this one only reads, ask an editor to mark it with 'uip agenthub mcp-tools update --read-only true'.`,
  });
}

/** Warns that a server with state, such as a browser or a shell, loses it between calls. */
async function newChildNote(client: Client, server: Server): Promise<string | undefined> {
  const hasChild = [serverTypes.command, serverTypes.coded].some(({ wireValue }) => wireValue === server.type);
  if (!hasChild || !client.embedded || (await (await import("../../../hub/embedded.ts")).isServing())) return undefined;
  return "The hub is not running, so each call starts the server afresh. To keep its state between calls, run 'uip hub serve' or 'uip hub service install'.";
}

function noSuchTool(name: string, known: string[]): Failure {
  return new Failure("not_found", `The server lists no tool '${name}'.${didYouMean(name, known)}`, {
    instructions: "Choose one of the names in Data.tools, or find one with 'uip agenthub mcp-tools search'.",
    data: { tools: known },
  });
}

function errorText({ result, error }: Reply): string {
  const texts = result?.get("content")?.items.flatMap((part) => part.get("text")?.string ?? []);
  return (texts?.join(" ") ?? error?.get("message")?.string ?? "").slice(0, 1000);
}

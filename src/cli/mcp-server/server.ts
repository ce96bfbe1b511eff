import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { version } from "../../self.ts";
import type { Command, Invocation } from "../command.ts";
import { exitCodeOf, failureEnvelope } from "../envelope.ts";
import type { CommandPath } from "../tree.ts";
import { type ChildResult, runChild } from "./child.ts";
import { ModernSupport } from "./modern.ts";
import { checkCommandLine, type Policy } from "./policy.ts";

interface ServerOptions {
  /** The commands that the description names. */
  commands: CommandPath<Command>[];
  readOnly: boolean;
  timeLimitMs: number;
}

/** Serves the command line as one MCP tool on stdio, until the client disconnects or a signal arrives. */
export async function serveCommandLine(
  { tree, profile, log, signal }: Invocation,
  options: ServerOptions,
): Promise<void> {
  const policy: Policy = { tree, profile, readOnly: options.readOnly };
  const tool = toolFor(options);
  const [info, capabilities] = [{ name: "uip", version }, { tools: {} }];
  const server = new Server(info, { capabilities });
  const modern = new ModernSupport(info, capabilities);
  const running = new Set<Promise<ChildResult>>();

  const callTool = async ({ params }: CallToolRequest, cancellation: AbortSignal): Promise<CallToolResult> => {
    if (params.name !== tool.name) throw new McpError(ErrorCode.InvalidParams, `The only tool is ${tool.name}.`);
    const call = checkCommandLine(params.arguments?.command, policy)
      .then((argv) => runChild(argv, cancellation, options.timeLimitMs))
      .catch(failedResult);
    running.add(call);
    const result = await call;
    running.delete(call);
    log.info(`${tool.name} ended with exit code ${result.exitCode}`);
    return resultOf(result);
  };

  server.onerror = (error) => log.warn(error.message);
  server.setRequestHandler(ListToolsRequestSchema, (request) => modern.answer(request, () => ({ tools: [tool] })));
  server.setRequestHandler(CallToolRequestSchema, (request, extra) =>
    modern.answer(request, () => callTool(request, extra.signal)),
  );
  server.fallbackRequestHandler = (request, extra) => modern.answerNewMethod(request, extra);

  await server.connect(new StdioServerTransport());
  await new Promise<unknown>((resolve) => {
    server.onclose = () => resolve(undefined);
    process.stdin.once("end", resolve);
    process.stdout.on("error", resolve);
    signal.addEventListener("abort", resolve);
    if (signal.aborted) resolve(undefined);
  });
  // Closing cancels the calls that are left, which ends their children.
  await server.close();
  await Promise.all(running);
}

function toolFor({ commands, readOnly }: ServerOptions): Tool {
  return {
    name: "run_command",
    title: "Run a uip command",
    description: describeTool(commands, readOnly),
    inputSchema: {
      type: "object",
      properties: {
        command: { type: "string", description: 'The command line, without "uip". For example: login status' },
      },
      required: ["command"],
    },
    annotations: { readOnlyHint: readOnly, destructiveHint: !readOnly },
  };
}

/** The same envelope and exit code that a child would give for this error. */
function failedResult(error: unknown): ChildResult {
  const envelope = failureEnvelope(error);
  return { exitCode: exitCodeOf(envelope), text: `${JSON.stringify(envelope, null, 2)}\n` };
}

function resultOf({ exitCode, text, media = [] }: ChildResult): CallToolResult {
  const isError = exitCode !== 0;
  return {
    content: [{ type: "text", text: isError ? `Error (exit code ${exitCode}):\n${text}` : text }, ...media],
    isError,
  };
}

/** The tool's description. Claude Code cuts one at 2,048 characters, so it has the commands' names and no flags. */
export function describeTool(commands: CommandPath<Command>[], readOnly: boolean): string {
  return [
    "Run one command of uip, the CLI that registers, runs and calls MCP servers. " +
      "To use a tool: agenthub mcp-tools search <words>, then agenthub mcp call <server> <tool> name=value. " +
      "Add --help to any command for its flags and examples. " +
      "There is no shell or stdin; quote values that hold spaces. " +
      "Results are JSON by default: narrow Data with --output-filter <JMESPath>, and on failure follow Instructions.",
    `${readOnly ? "This server is read-only. " : ""}Commands (a|b: one of, [a]: optional):`,
    ...catalogue(commands.map(({ words }) => words)),
  ].join("\n");
}

/** One line for each group that has commands of its own, such as `hub token create|list|revoke`. */
function catalogue(commands: string[][]): string[] {
  const groups = Map.groupBy(commands, (words) => words.slice(0, -1).join(" "));
  const names = new Set(commands.map((words) => words.join(" ")));
  return [...groups].flatMap(([group, members]) => {
    const leaves = members.filter((words) => !groups.has(words.join(" "))).map((words) => words.at(-1));
    if (leaves.length === 0) return names.has(group) ? [group] : [];
    return `${group} ${names.has(group) ? `[${leaves.join("|")}]` : leaves.join("|")}`.trimStart();
  });
}

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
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
import type { Place } from "../tree.ts";
import { admit, type Policy } from "./admit.ts";
import { describeTool } from "./catalogue.ts";
import { type Ran, runChild } from "./child.ts";

export interface Offer {
  /** The commands that the description names. */
  commands: Place<Command>[];
  readOnly: boolean;
  timeLimitMs: number;
}

/** Serves the command line as one MCP tool on stdio, until the client hangs up or a signal arrives. */
export async function serveToAgent({ tree, profile, log, signal }: Invocation, offer: Offer): Promise<void> {
  const policy: Policy = { tree, profile, readOnly: offer.readOnly };
  const tool = toolFor(offer);
  const server = new Server({ name: "uip", version }, { capabilities: { tools: {} } });
  const running = new Set<Promise<Ran>>();

  server.onerror = (error) => log.warn(error.message);
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [tool] }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal: cancellation }) => {
    if (params.name !== tool.name) throw new McpError(ErrorCode.InvalidParams, `The only tool is ${tool.name}.`);
    const call = admit(params.arguments?.command, policy)
      .then((argv) => runChild(argv, cancellation, offer.timeLimitMs))
      .catch(refusal);
    running.add(call);
    const ran = await call;
    running.delete(call);
    log.info(`${tool.name} ended with exit code ${ran.exitCode}`);
    return resultOf(ran);
  });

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

function toolFor({ commands, readOnly }: Offer): Tool {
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

/** Reads just as if the child had failed that way. */
function refusal(error: unknown): Ran {
  const envelope = failureEnvelope(error);
  return { exitCode: exitCodeOf(envelope), text: `${JSON.stringify(envelope, null, 2)}\n` };
}

function resultOf({ exitCode, text }: Ran): CallToolResult {
  const isError = exitCode !== 0;
  return { content: [{ type: "text", text: isError ? `Error (exit code ${exitCode}):\n${text}` : text }], isError };
}

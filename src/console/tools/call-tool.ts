import { EventSourceParserStream } from "eventsource-parser/stream";
import { fromProblem, isProblem } from "../../api/problem.ts";
import { agentHub } from "../../api/route.ts";
import type { Server } from "../../api/server.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { parseExactly } from "../../formats/json.ts";
import { requestTenant } from "../data/session.ts";

export interface CallResult {
  result: { content?: unknown; structuredContent?: unknown; isError?: boolean };
  durationMs: number;
}

interface RpcReply {
  result?: CallResult["result"];
  error?: { message?: unknown; data?: { problem?: unknown } };
}

const protocolVersion = "2025-11-25";
const initializeParams = { protocolVersion, capabilities: {}, clientInfo: { name: "uip-console", version: "1" } };

/** Calls a tool as any client would, in an MCP session of its own, so that it is checked and logged like any call. */
export async function callTool(
  server: Server,
  tool: string,
  argumentsJson: string,
  signal: AbortSignal,
): Promise<CallResult> {
  const path = `${agentHub}/mcp/${server.folderKey}/${server.slug}`;
  const headers: Record<string, string> = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": protocolVersion,
  };
  const post = (members: string): Promise<Response> =>
    requestTenant(path, { method: "POST", headers, signal, body: `{"jsonrpc":"2.0",${members}}` });
  try {
    const opened = await post(`"id":1,"method":"initialize","params":${JSON.stringify(initializeParams)}`);
    const session = opened.headers.get("mcp-session-id");
    if (session) headers["mcp-session-id"] = session;
    await resultOf(opened);
    await post('"method":"notifications/initialized"');
    const start = performance.now();
    const params = `{"name":${JSON.stringify(tool)},"arguments":${argumentsJson}}`;
    const result = await resultOf(await post(`"id":2,"method":"tools/call","params":${params}`));
    return { result, durationMs: performance.now() - start };
  } catch (error) {
    throw signal.aborted ? new Failure("cancelled", "The call was stopped.") : error;
  } finally {
    // Ending the session also cancels a call that is still running. If this fails, the hub ends it once it is idle.
    if (headers["mcp-session-id"]) requestTenant(path, { method: "DELETE", headers }).catch(() => {});
  }
}

async function resultOf(response: Response): Promise<CallResult["result"]> {
  for await (const text of messagesIn(response)) {
    const { result, error } = parseExactly(text) as RpcReply;
    if (isProblem(error?.data?.problem)) throw fromProblem(error.data.problem);
    if (error) throw new Failure("upstream_failed", String(error.message));
    if (result) return result;
  }
  throw new Failure("upstream_failed", "The server hung up without an answer.");
}

async function* messagesIn(response: Response): AsyncGenerator<string> {
  if (!response.body || !response.headers.get("content-type")?.includes("event-stream")) {
    yield await response.text();
    return;
  }
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  const reader = events.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    if (next.value.data) yield next.value.data;
  }
}

import { fromProblem, isProblem } from "../../api/problem.ts";
import { Failure } from "../../diagnostics/failure.ts";
import type { Log } from "../../diagnostics/log.ts";
import { jsonIn } from "../../formats/json.ts";
import { ownCall } from "../../mcp/call.ts";
import { resultOf, UpstreamFailure } from "../../mcp/failures.ts";
import { Json } from "../../mcp/json.ts";
import { codeOf, errorCodes, type Limits, type Reply } from "../../mcp/message.ts";
import type { Remote } from "../../mcp/transports/remote.ts";
import { openRemote } from "../../mcp/upstream/open.ts";
import type { Upstream } from "../../mcp/upstream/upstream.ts";
import type { Client } from "../client.ts";
import { failureOf } from "../replies.ts";

/** The gateway enforces the limits. These are the highest that it can be set to, so the client never refuses first. */
export const clientLimits: Limits = { messageBytes: 2 ** 28, nesting: 2000, silenceMs: 604_800_000 };

const maxPages = 1000;

/** An `mcpUrl`, with this login's credentials. */
export function gatewayOf(client: Client, { mcpUrl }: { mcpUrl: string }): Remote {
  return {
    url: mcpUrl,
    fetch: client.fetch,
    secrets: [],
    explain({ status, headers }, text) {
      const json = jsonIn(text);
      if (!isProblem(json) && status !== 401 && status !== 403) return undefined;
      return failureOf({ host: new URL(mcpUrl).host, status, headers, text, json });
    },
  };
}

/** Runs `work` in a new MCP session. It uses the legacy protocol, which every gateway supports. */
export async function withSession<Result>(
  gateway: Remote,
  { log, signal }: { log: Log; signal: AbortSignal },
  work: (upstream: Upstream) => Promise<Result>,
): Promise<Result> {
  const owner = { limits: clientLimits, log, signal, announce: () => {}, ended: () => {} };
  let upstream: Upstream | undefined;
  try {
    upstream = await openRemote(gateway, {
      owner,
      client: { capabilities: Json.empty },
      isLegacy: true,
      skipsEventStream: true,
    });
    return await work(upstream);
  } catch (error) {
    throw problemIn(error instanceof UpstreamFailure ? error.circumstances.answer : undefined) ?? error;
  } finally {
    await upstream?.close();
  }
}

/** Throws if the error is the hub's own account of a failure, and not the server's reply. */
export function throwHubFailure({ error }: Reply): void {
  const problem = problemIn(error);
  if (problem) throw problem;
}

/** The tool's result, or its own JSON-RPC error. */
export function toolResultOf(reply: Reply): Json {
  if (codeOf(reply) !== errorCodes.invalidParams) return reply.result ?? reply.error;
  throw new Failure("invalid_argument", reply.error?.get("message")?.string ?? "The server refused the arguments.");
}

/** Every page of a list. It is empty if the server has no such list. */
export async function listAll(upstream: Upstream, method: string, field: string): Promise<unknown[]> {
  const items: Json[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < maxPages; page++) {
    const reply = await upstream.call(ownCall(method, Json.of({ cursor })));
    const result = codeOf(reply) === errorCodes.methodNotFound ? Json.empty : resultOf(reply, method);
    items.push(...(result.get(field)?.items ?? []));
    cursor = result.get("nextCursor")?.string;
    if (cursor === undefined) return items.map((item) => item.toData());
  }
  throw new UpstreamFailure(`The server's answer to ${method} goes on for more than ${maxPages} pages.`);
}

/** The result of a request about one resource or prompt. */
export async function requestItem(upstream: Upstream, method: string, params: object): Promise<unknown> {
  const reply = await upstream.call(ownCall(method, Json.of(params)));
  throwHubFailure(reply);
  const said = reply.error?.get("message")?.string ?? "";
  const code = codeOf(reply);
  if (code === errorCodes.methodNotFound) throw new Failure("not_supported", `The server has no ${method}.`);
  if (code !== errorCodes.legacyResourceNotFound && code !== errorCodes.invalidParams)
    return resultOf(reply, method).toData();
  throw new Failure(code === errorCodes.invalidParams ? "invalid_argument" : "not_found", said, {
    instructions: `See 'uip agenthub mcp-${method.split("/")[0]} list'.`,
  });
}

/** A hub puts the whole failure into its JSON-RPC error. */
function problemIn(error: Json | undefined): Failure | undefined {
  const problem = error?.get("data")?.get("problem")?.toData();
  return isProblem(problem) ? fromProblem(problem) : undefined;
}

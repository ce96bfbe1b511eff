import { Failure } from "../../../diagnostics/failure.ts";
import type { Span, Tracer } from "../../../diagnostics/tracer.ts";
import type { Call } from "../../../mcp/call.ts";
import { detached, type Json } from "../../../mcp/json.ts";
import { codeOf, errorCodes, type Reply, withMeta } from "../../../mcp/message.ts";
import type { CallContext, Step } from "./step.ts";

// Spans follow OpenTelemetry's conventions for MCP. They hold names and codes, and never arguments, results, resource
// URIs or error messages, any of which may hold a secret.

type Attributes = Record<string, string | undefined>;

/** These are the caller's mistakes, so they do not fail the span of the side that answers. */
const callerErrors: (number | undefined)[] = [
  errorCodes.parseError,
  errorCodes.invalidRequest,
  errorCodes.methodNotFound,
  errorCodes.invalidParams,
  errorCodes.legacyResourceNotFound,
];

/** The hub answers these from what the server said when it started. */
const handshakes = ["initialize", "server/discover"];
const transports = { child: "pipe", duplex: "pipe", http: "tcp", tools: undefined };
const maxNameLength = 128;
const maxContextLength = 512;

/** The span of a caller's request. It comes first, so that it covers what the other steps hold up or refuse. */
export const trace: Step = {
  appliesTo: (_, hub) => hub.tracer !== undefined,

  call(call, context, next) {
    const attributes = attributesOf(call, context);
    const subject = attributes["gen_ai.tool.name"] ?? attributes["gen_ai.prompt.name"];
    const meta = call.params.get("_meta");
    const span = (context.hub.tracer as Tracer).startServer(
      [attributes["mcp.method.name"], subject].filter(Boolean).join(" "),
      {
        ...attributes,
        "jsonrpc.request.id": spanText(call.id?.string ?? call.id?.text),
        "user.name": context.binding.caller.userName,
      },
      { traceparent: contextIn(meta?.get("traceparent")), tracestate: contextIn(meta?.get("tracestate")) },
    );
    return endWith(span, () => next(call, { ...context, span }), callerErrors);
  },
};

/** The span of the request to the server, which becomes the parent of the server's own. */
export const propagate: Step = {
  appliesTo: trace.appliesTo,

  async call(call, context, next) {
    if (!context.span || handshakes.includes(call.method)) return next(call, context);
    const { via } = await context.binding.spec();
    const span = context.span.startClient({ ...attributesOf(call, context), "network.transport": transports[via] });
    return endWith(span, () => next(carrying(call, span), context));
  },
};

/** What the spans of an MCP request take from its headers. */
export function requestAttributes(headers: Headers): Attributes {
  return {
    "network.transport": "tcp",
    "network.protocol.name": "http",
    "mcp.protocol.version": spanText(headers.get("mcp-protocol-version")),
    "mcp.session.id": spanText(headers.get("mcp-session-id")),
  };
}

function attributesOf({ method, params }: Call, { tool, binding: { server } }: CallContext): Attributes {
  return {
    "mcp.method.name": spanText(method),
    "gen_ai.operation.name": tool === undefined ? undefined : "execute_tool",
    "gen_ai.tool.name": spanText(tool),
    "gen_ai.prompt.name": method === "prompts/get" ? spanText(params.get("name")?.string) : undefined,
    "uip.folder": server.folderKey,
    "uip.server": server.slug,
  };
}

function carrying(call: Call, span: Span): Call {
  const trace = span.context();
  // A malformed `_meta` is the server's to refuse.
  if (!trace || call.params.get("_meta")?.isObject === false) return call;
  return {
    ...call,
    trace,
    params: withMeta(call.params, { traceparent: trace.traceparent, tracestate: trace.tracestate }),
  };
}

async function endWith(span: Span, run: () => Promise<Reply>, excused: typeof callerErrors = []): Promise<Reply> {
  try {
    const reply = await run();
    const code = codeOf(reply);
    if (reply.result) span.end(reply.result.get("isError")?.isTrue ? "tool_error" : undefined);
    else
      span.end(excused.includes(code) ? undefined : String(code ?? "_OTHER"), {
        "rpc.response.status_code": code?.toString(),
      });
    return reply;
  } catch (error) {
    span.end(error instanceof Failure ? error.code : "_OTHER");
    throw error;
  }
}

/** A span waits for the collector, so it must not keep a caller's long text, or the message around it. */
export function spanText(text: string | null | undefined): string | undefined {
  return text ? detached(text.slice(0, maxNameLength)).toWellFormed() : undefined;
}

function contextIn(json: Json | undefined): string | undefined {
  const text = json?.string;
  return text && text.length <= maxContextLength ? detached(text) : undefined;
}

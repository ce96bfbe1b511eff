// The form that a call has inside the gateway. downstream/ converts what callers of any revision send into it, and
// upstream/ converts it into each server's revision.

import type { TraceContext } from "../diagnostics/tracer.ts";
import { version } from "../self.ts";
import { Cancellation } from "./cancellation.ts";
import { Json } from "./json.ts";
import { errorCodes, errorReply, type Reply } from "./message.ts";
import type { Era } from "./revisions.ts";

/** What a client declares in its handshake. */
export interface ClientInfo {
  capabilities: Json;
  info?: Json;
}

export interface Client extends ClientInfo {
  era: Era;
  user: string;
  /** Equal for calls that are known to come from one client, such as those of a legacy session. */
  identity: unknown;
  /** The least severe log level that it has asked for. */
  logLevel?: string;
}

/** One request, without the `_meta` keys that belong to a revision. */
export interface Call {
  /** The id that its caller gave it. The server gets another. */
  id?: Json;
  method: string;
  params: Json;
  client: Client;
  cancellation: Cancellation;
  /** The trace context in its `_meta`, if the hub put it there. */
  trace?: TraceContext;
  /** Set if it came in the arguments of another tool's call. No HTTP header then mirrors its arguments. */
  isNested?: boolean;
  /** Relays progress, logs and the server's other notifications about this call. */
  notify(method: string, params: Json): void;
  /** Relays a legacy server's elicitation, sampling or roots request. A modern one returns `input_required` instead. */
  ask(inputRequest: InputRequest): Promise<Reply>;
}

export interface InputRequest {
  method: string;
  params: Json;
  /** Aborted once the answer is no longer wanted. */
  signal: AbortSignal;
}

/** What a server declares in its handshake. */
export interface ServerDescription {
  era: Era;
  info: Json;
  capabilities: Json;
  /** The other members of its `initialize` or `server/discover` result, such as `instructions`. */
  rest: Json;
}

export type Notify = (method: string, params: Json) => void;

export const ownInfo = Json.of({ name: "uip", version });

/** MCP Apps. Many servers give a tool its `_meta.ui` only for a client that declares this. */
export const appsExtension = "io.modelcontextprotocol/ui";
export const appsSettings = { mimeTypes: ["text/html;profile=mcp-app"] };

const ownClient: Client = {
  era: "modern",
  user: "",
  identity: "",
  // So that the tools that are stored and pinned are the whole definitions.
  capabilities: Json.of({ extensions: { [appsExtension]: appsSettings } }),
  info: ownInfo,
};

/** A request of the gateway's own, with no caller behind it. */
export function ownCall(method: string, params: Json = Json.empty): Call {
  return {
    method,
    params,
    client: ownClient,
    cancellation: new Cancellation(),
    notify: () => {},
    ask: async (inputRequest) => unsupported(inputRequest.method),
  };
}

export function unsupported(method: string): Reply {
  return errorReply(errorCodes.methodNotFound, `The client does not support ${method}.`);
}

/** Names the part that the client lacks, since it may well take the same method without it. */
export function cannotAnswer({ method, params }: InputRequest): Reply {
  const parts = [params.get("tools") && " with tools", params.get("task") && " as a task"];
  return unsupported(method + parts.filter(Boolean).join(""));
}

export function needsInput({ result }: Reply): boolean {
  return result?.get("resultType")?.string === "input_required";
}

/** Whether the client declared the capability that this request needs. Unknown methods are passed on. */
export function canAnswer({ capabilities }: Client, { method, params }: InputRequest): boolean {
  if (method === "roots/list") return capabilities.members.has("roots");
  if ((method.startsWith("tasks/") || params.get("task")) && !capabilities.members.has("tasks")) return false;
  if (method === "sampling/createMessage") {
    const sampling = capabilities.get("sampling");
    return sampling !== undefined && (!params.get("tools") || sampling.members.has("tools"));
  }
  if (method !== "elicitation/create") return true;
  const modes = capabilities.get("elicitation")?.members;
  if (params.get("mode")?.string === "url") return modes?.has("url") ?? false;
  return modes !== undefined && (modes.has("form") || !modes.has("url"));
}

/** Hides the caller's roots from the server: the capability is removed, and `roots/list` gets none. */
export function withoutRoots(call: Call): Call {
  const { client, params } = call;
  const answers = params.get("inputResponses");
  if (!answers && !client.capabilities.get("roots")) return call;
  const emptied = [...(answers?.members ?? [])].flatMap(([key, answer]) =>
    answer.get("roots") ? [[key, { roots: [] }]] : [],
  );
  return {
    ...call,
    client: { ...client, capabilities: client.capabilities.with({ roots: undefined }) },
    params: answers ? params.with({ inputResponses: answers.with(Object.fromEntries(emptied)) }) : params,
    ask: async (inputRequest) =>
      inputRequest.method === "roots/list" ? unsupported(inputRequest.method) : call.ask(inputRequest),
  };
}

// The one form of exchange between the two edges: downstream/ turns what callers of any revision send into it, and
// upstream/ turns it into what each server speaks.

import { version } from "../self.ts";
import { Cancellation } from "./cancellation.ts";
import { Json } from "./json.ts";
import { errorCodes, errorReply, type Reply } from "./message.ts";
import type { Era } from "./revisions.ts";

/** How a client introduces itself. */
export interface ClientInfo {
  capabilities: Json;
  info?: Json;
}

export interface Client extends ClientInfo {
  era: Era;
  user: string;
  /** The same for calls that are known to come from one client: those of a legacy session. */
  identity: unknown;
  /** The least severe log level that it has asked for. */
  logLevel?: string;
}

/** One request, without its id and without the `_meta` keys that belong to a revision. */
export interface Call {
  method: string;
  params: Json;
  client: Client;
  cancellation: Cancellation;
  /** Progress, logs and whatever else the server says about this call. */
  notify(method: string, params: Json): void;
  /** A legacy server's request to the client. A modern server returns `input_required` instead. */
  ask(question: InputRequest): Promise<Reply>;
}

export interface InputRequest {
  method: string;
  params: Json;
  /** Aborted once the answer is no longer wanted. */
  signal: AbortSignal;
}

/** What a server says of itself. */
export interface ServerDescription {
  era: Era;
  info: Json;
  capabilities: Json;
  /** The other members of its `initialize` or `server/discover` result, such as `instructions`. */
  rest: Json;
}

export type Notify = (method: string, params: Json) => void;

export const ownInfo = Json.of({ name: "uip", version });

const ownClient: Client = { era: "modern", user: "", identity: "", capabilities: Json.empty, info: ownInfo };

/** A request made on nobody's behalf. */
export function ownCall(method: string, params: Json = Json.empty): Call {
  return {
    method,
    params,
    client: ownClient,
    cancellation: new Cancellation(),
    notify: () => {},
    ask: async (question) => unsupported(question.method),
  };
}

export function unsupported(method: string): Reply {
  return errorReply(errorCodes.methodNotFound, `The client does not support ${method}.`);
}

export function needsInput({ result }: Reply): boolean {
  return result?.get("resultType")?.string === "input_required";
}

/** Whether the client has declared what it takes to answer. Methods that we do not know are for it to refuse. */
export function canAnswer({ capabilities }: Client, { method, params }: InputRequest): boolean {
  if (method === "roots/list") return capabilities.members.has("roots");
  if (method === "sampling/createMessage") return capabilities.members.has("sampling");
  if (method !== "elicitation/create") return true;
  const modes = capabilities.get("elicitation")?.members;
  if (params.get("mode")?.string === "url") return modes?.has("url") ?? false;
  return modes !== undefined && (modes.has("form") || !modes.has("url"));
}

import { Failure } from "../diagnostics/failure.ts";
import { Json } from "./json.ts";
import { nestsDeeperThan } from "./json-scan.ts";
import { notJson, parseLongJson, shortLength, tooDeep } from "./long-json.ts";

export type Reply = { result: Json; error?: undefined } | { error: Json; result?: undefined };

export interface RequestMessage {
  kind: "request";
  id: Json;
  method: string;
  params: Json;
}

export type Message =
  | RequestMessage
  | { kind: "notification"; method: string; params: Json }
  | { kind: "response"; id: Json; reply: Reply };

export interface Limits {
  messageBytes: number;
  nesting: number;
  /** How long a call may go without any message from its server. */
  silenceMs: number;
}

export const errorCodes = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  legacyResourceNotFound: -32002,
  legacyUrlElicitationRequired: -32042,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

const maxBatch = 256;

export const noId = new Json("null");

export const emptyResult: Reply = { result: Json.empty };

export function errorReply(code: number, message: string, data?: unknown): Reply {
  return { error: Json.of({ code, message, data }) };
}

export function codeOf({ error }: Reply): number | undefined {
  return error?.get("code")?.number;
}

/** Long text takes several turns of the event loop. Fails with a Failure if it is not JSON, or is past a limit. */
export function parseJson(text: string, { nesting }: Pick<Limits, "nesting">): Json | Promise<Json> {
  if (text.length > shortLength) return parseLongJson(text, { nesting, isRelayed: true });
  if (nestsDeeperThan(text, nesting)) throw tooDeep(nesting);
  try {
    return Json.parse(text);
  } catch {
    throw notJson();
  }
}

export function tooLarge({ messageBytes }: Limits): Failure {
  return new Failure("too_large", `The message is larger than the MCP message limit of ${messageBytes} bytes.`);
}

/** The messages in a batch, or the one message. Throws a Failure if there are too many. */
export function readMessages(json: Json): (Message | undefined)[] {
  if (!json.isArray) return [readMessage(json)];
  const { items } = json;
  if (items.length <= maxBatch) return items.map(readMessage);
  throw new Failure("too_large", `The batch has more than the limit of ${maxBatch} messages.`);
}

/** Reads the envelope and leaves the rest as text. Undefined if it is not JSON-RPC. */
function readMessage(json: Json): Message | undefined {
  const envelope: { id?: Json; method?: string; params?: Json; result?: Json; error?: Json } = {};
  if (!json.isObject) return undefined;
  json.forEach((value, key) => {
    if (key === "id") envelope.id = value;
    else if (key === "method") envelope.method = value.string;
    else if (key === "params" && value.text !== "null") envelope.params = value;
    else if (key === "result") envelope.result = value;
    else if (key === "error") envelope.error = value;
  });
  const { id, method, params = Json.empty, result, error } = envelope;
  if (method === undefined) {
    if (error?.isObject) return { kind: "response", id: id ?? noId, reply: { error } };
    return id && result && { kind: "response", id, reply: { result } };
  }
  if (!params.isObject) return undefined;
  if (!id) return { kind: "notification", method, params };
  return id.text[0] === '"' || id.number !== undefined ? { kind: "request", id, method, params } : undefined;
}

export function requestText(id: number, method: string, params: Json): string {
  return `{"jsonrpc":"2.0","id":${id},"method":${JSON.stringify(method)},"params":${params.text}}`;
}

export function notificationText(method: string, params: Json): string {
  const rest = params === Json.empty ? "" : `,"params":${params.text}`;
  return `{"jsonrpc":"2.0","method":${JSON.stringify(method)}${rest}}`;
}

export function responseText(id: Json, { result, error }: Reply): string {
  return `{"jsonrpc":"2.0","id":${id.text},${result ? `"result":${result.text}` : `"error":${error.text}`}}`;
}

export function cancellationText(requestId: number, reason: string): string {
  return notificationText("notifications/cancelled", Json.of({ requestId, reason }));
}

/** Changes members of `_meta`, and removes it if that leaves it empty. */
export function withMeta(body: Json, changes: Record<string, unknown>): Json {
  const meta = (body.get("_meta") ?? Json.empty).with(changes);
  return body.with({ _meta: meta.members.size > 0 ? meta : undefined });
}

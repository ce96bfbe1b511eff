import { isUtf8 } from "node:buffer";
import { Failure } from "../diagnostics/failure.ts";
import { scrub } from "../diagnostics/scrub.ts";
import { parseExactly } from "../formats/json.ts";
import { checkArguments } from "../mcp/arguments.ts";
import type { Hold } from "../mcp/shares.ts";
import type { ToolCall, ToolResult } from "../mcp/tools.ts";
import { readCapped } from "../net/capped.ts";
import type { Fetch } from "../net/fetch.ts";
import { allowsText, type Schema } from "./keywords.ts";
import { baseMediaType, encodingOf } from "./media-types.ts";
import { type ApiRequest, buildRequest } from "./request.ts";
import type { ApiTool } from "./tools.ts";
import { shorten } from "./tree.ts";

interface Api extends ReplyRules {
  /** Adds the server's headers. */
  fetch: Fetch;
  /** Who calls. Slow checks of their arguments take turns. */
  userId?: string;
}

/** Checks the arguments, and only then sends the operation's request. A result means that the API answered. */
export async function callTool(
  tool: ApiTool,
  { args, signal, trace }: Omit<ToolCall, "name">,
  api: Api,
): Promise<ToolResult> {
  const coerced = coerceArguments(tool, args);
  const problems = await checkArguments(tool.definition.inputSchema, coerced, api.userId);
  if (problems.length > 0) throw refusal(problems);
  let request: ApiRequest;
  try {
    request = buildRequest(tool.plan, coerced);
  } catch (error) {
    throw error instanceof Failure ? refusal([error.message]) : error;
  }
  const { url, ...options } = request;
  for (const [name, value] of Object.entries(trace ?? {})) options.headers.set(name, value);
  return toResult(await api.fetch(url, { ...options, signal }), url, api).catch((error) => {
    if (!(error instanceof Failure && error.code === "rate_limited")) throw error;
    // A caller who took this for a refusal would send the request a second time.
    throw new Failure(error.code, `The API answered, but its reply was dropped. ${error.message}`, error.details);
  });
}

function refusal(problems: string[]): Failure {
  return new Failure("invalid_argument", ["Nothing was sent. Correct the arguments:", ...problems].join("\n"));
}

/** Clients send null for a parameter that they mean to omit, and JSON text instead of an object or number. */
function coerceArguments({ definition, plan }: ApiTool, args: Record<string, unknown>): Record<string, unknown> {
  const schemas = new Map(Object.entries((definition.inputSchema as Schema).properties ?? {}));
  const given = Object.entries(args).filter(
    ([name, value]) => value !== null || !plan.parameters.some(({ argument }) => argument === name),
  );
  return Object.fromEntries(
    given.map(([name, value]) => {
      const isJsonText = typeof value === "string" && !allowsText(schemas.get(name) ?? {});
      return [name, isJsonText ? (parsed(value) ?? value) : value];
    }),
  );
}

function parsed(text: string): unknown {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

interface ReplyRules {
  /** Values to scrub from errors. */
  secrets: string[];
  maxReplyBytes: number;
  /** Counts the reply against its caller's share. */
  hold?: Hold;
}

const maxErrorLength = 20_000;

/** An API's reply as a tool result. JSON stays the text that the API wrote, so no number is rounded. */
async function toResult(
  response: Response,
  url: URL,
  { secrets, maxReplyBytes, hold }: ReplyRules,
): Promise<ToolResult> {
  const status = `HTTP ${response.status} ${response.statusText}`.trim();
  const contentType = response.headers.get("content-type") ?? "";
  // The reply to a HEAD states a length, but has no body.
  const read = response.body && (await readCapped(response, maxReplyBytes, `The API's reply (${status})`, hold));
  const bytes = read ? Buffer.from(read.buffer, read.byteOffset, read.length) : Buffer.alloc(0);
  const text = asText(bytes, contentType);

  if (!response.ok) {
    const detail = scrubStart(text ?? `(${bytes.length} bytes of ${contentType || "binary data"})`, secrets);
    return errorResult(`${status}\n${shorten(detail, maxErrorLength)}`.trim());
  }
  if (bytes.length === 0) {
    const location = response.headers.get("location");
    return {
      content: [{ type: "text", text: location ? `${status}\nLocation: ${scrub(location, secrets)}` : status }],
    };
  }
  if (text !== undefined) return { content: [{ type: "text", text }] };

  const mimeType = baseMediaType(contentType) || "application/octet-stream";
  const [kind] = mimeType.split("/");
  const data = bytes.toBase64();
  if (kind === "image" || kind === "audio") return { content: [{ type: kind, data, mimeType }] };
  // The address is the server's setting, which not every caller may see.
  const uri = `download:///${url.pathname.split("/").at(-1)}`;
  return { content: [{ type: "resource", resource: { uri, mimeType, blob: data } }] };
}

/** The status and the scrubbed body, if this is the result of an HTTP error. */
export function httpErrorIn({ isError, content }: ToolResult): { status: number; detail: string } | undefined {
  const found = isError && /^HTTP (\d{3})[^\n]*\n?(.*)/s.exec(String(content[0]?.text));
  return found ? { status: Number(found[1]), detail: found[2] ?? "" } : undefined;
}

/** Only the start of an error is shown. What lies just before the cut goes too, since it may be half of a secret. */
function scrubStart(text: string, secrets: string[]): string {
  const start = scrub(text.slice(0, 4 * maxErrorLength), secrets);
  return text.length > 4 * maxErrorLength ? start.slice(0, -maxErrorLength) : start;
}

function errorResult(text: string): ToolResult {
  return { content: [{ type: "text", text }], isError: true };
}

function asText(bytes: Buffer, contentType: string): string | undefined {
  if (encodingOf(contentType) === "binary" || encodingOf(contentType) === undefined) {
    const isMedia = /^(image|audio|video)\/|\/pdf/.test(baseMediaType(contentType));
    return !isMedia && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  }
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(contentType)?.[1], { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

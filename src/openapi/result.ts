import { isUtf8 } from "node:buffer";
import { scrub } from "../diagnostics/scrub.ts";
import type { ToolResult } from "../mcp/tools.ts";
import { readCapped } from "../net/capped.ts";
import { encodingOf, essenceOf } from "./media-types.ts";
import { shorten } from "./tree.ts";

export interface ReplyRules {
  /** Values to scrub from errors. */
  secrets: string[];
  maxReplyBytes: number;
}

const maxErrorLength = 20_000;

/** An API's reply as a tool result. JSON stays the text that the API wrote, so no number is rounded. */
export async function toResult(
  response: Response,
  url: URL,
  { secrets, maxReplyBytes }: ReplyRules,
): Promise<ToolResult> {
  const status = `HTTP ${response.status} ${response.statusText}`.trim();
  const contentType = response.headers.get("content-type") ?? "";
  // The reply to a HEAD states a length, but has no body.
  const read = response.body && (await readCapped(response, maxReplyBytes, `The API's reply (${status})`));
  const bytes = Buffer.from(read ?? []);
  const text = asText(bytes, contentType);

  if (!response.ok) {
    const detail = scrub(text ?? `(${bytes.length} bytes of ${contentType || "binary data"})`, secrets);
    return errorResult(`${status}\n${shorten(detail, maxErrorLength)}`.trim());
  }
  if (bytes.length === 0) {
    const location = response.headers.get("location");
    return {
      content: [{ type: "text", text: location ? `${status}\nLocation: ${scrub(location, secrets)}` : status }],
    };
  }
  if (text !== undefined) return { content: [{ type: "text", text }] };

  const mimeType = essenceOf(contentType) || "application/octet-stream";
  const [kind] = mimeType.split("/");
  const data = bytes.toBase64();
  if (kind === "image" || kind === "audio") return { content: [{ type: kind, data, mimeType }] };
  // The address is the server's setting, which not every caller may see.
  const uri = `download:///${url.pathname.split("/").at(-1)}`;
  return { content: [{ type: "resource", resource: { uri, mimeType, blob: data } }] };
}

function errorResult(text: string): ToolResult {
  return { content: [{ type: "text", text }], isError: true };
}

function asText(bytes: Buffer, contentType: string): string | undefined {
  if (encodingOf(contentType) === "binary" || encodingOf(contentType) === undefined) {
    const isMedia = /^(image|audio|video)\/|\/pdf/.test(essenceOf(contentType));
    return !isMedia && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  }
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(contentType)?.[1], { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

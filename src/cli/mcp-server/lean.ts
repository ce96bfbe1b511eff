// An agent pays for every character, so `mcp serve` passes on less than a script would read.

import type { AudioContent, ImageContent } from "@modelcontextprotocol/sdk/types.js";
import { isRecord, jsonIn, scalarText } from "../../formats/json.ts";
import { escapeControls } from "../terminal.ts";

export type Media = ImageContent | AudioContent;

/** The kinds that models take. Some clients fail the whole call over another. */
const imageTypes = /^image\/(png|jpeg|gif|webp)$/;
const maxMedia = 20;

/** An envelope with each member on one line, and its images and sounds taken out. Any other output stays as it is. */
export function leanOutput(stdout: string): { text: string; media: Media[] } {
  const envelope = jsonIn(stdout);
  if (!isRecord(envelope) || !("Result" in envelope)) return { text: stdout, media: [] };
  const { Data: data } = envelope;
  if (isRecord(data) && repeatsContent(data)) data.structuredContent = undefined;
  const media: Media[] = [];
  const withoutMedia = (_key: string, value: unknown): unknown => {
    const found = isRecord(value) && media.length < maxMedia && mediaIn(value);
    if (!found) return value;
    const position = media.findIndex((earlier) => earlier.data === found.data) + 1 || media.push(found);
    return { ...value, data: undefined, blob: undefined, attachment: position };
  };
  const lines = Object.entries(envelope).map(([key, value]) => `  "${key}": ${JSON.stringify(value, withoutMedia)}`);
  return { text: `${escapeControls(`{\n${lines.join(",\n")}\n}`)}\n`, media };
}

/** Many tools give their result twice: as `content`, and again as `structuredContent`. */
function repeatsContent({ content, structuredContent }: Record<string, unknown>): boolean {
  if (!Array.isArray(content) || structuredContent === undefined) return false;
  const shown = new Set<unknown>(
    content.flatMap((part) => (isRecord(part) && part.text !== undefined ? [part.text] : [])),
  );
  // A lone value may be wrapped, as in {"result": …}.
  const members = isRecord(structuredContent) ? Object.values(structuredContent) : [];
  const forms = members.length === 1 ? [structuredContent, members[0]] : [structuredContent];
  const parsed = content.map((part) => (isRecord(part) && typeof part.text === "string" ? jsonIn(part.text) : part));
  const isShown = (form: unknown): boolean =>
    shown.has(scalarText(form)) || [content, parsed, ...parsed].some((other) => Bun.deepEquals(form, other));
  return forms.some(isShown);
}

/** The image or sound in a content block or in a resource's contents, if any. */
function mediaIn({ type, mimeType, data, blob }: Record<string, unknown>): Media | undefined {
  const bytes = type === "image" || type === "audio" ? data : blob;
  if (typeof bytes !== "string" || typeof mimeType !== "string" || !/^[A-Za-z0-9+/]+={0,2}$/.test(bytes))
    return undefined;
  if (imageTypes.test(mimeType)) return { type: "image", data: bytes, mimeType };
  return type === "audio" ? { type, data: bytes, mimeType } : undefined;
}

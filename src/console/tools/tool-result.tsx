import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { isRecord } from "../../formats/json.ts";
import { Code } from "../ui/code.tsx";
import { duration, indented } from "../ui/format.ts";
import { Status } from "../ui/marks.tsx";
import type { Called } from "./call-tool.ts";

export function ToolResult({ result: { content, structuredContent, isError }, durationMs }: Called): VNode {
  const section = useRef<HTMLElement>(null);
  useEffect(() => void section.current?.scrollIntoView({ block: "nearest" }), []);
  const blocks = Array.isArray(content) ? content.filter(isRecord) : [];
  return (
    <section ref={section} class="stack" aria-label="Result">
      <p role="status">
        <Status tone={isError ? "bad" : "good"}>{isError ? "The tool reported an error" : "Succeeded"}</Status>
        <span class="muted"> in {duration(durationMs)}</span>
      </p>
      {blocks.map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {structuredContent !== undefined && (
        <details open={blocks.length === 0}>
          <summary>Structured content</summary>
          <Code text={indented(structuredContent)} what="structured content" />
        </details>
      )}
    </section>
  );
}

/** Nothing in a result is markup, and nothing that it names is fetched. */
function Block({ block }: { block: Record<string, unknown> }): VNode {
  const { type, text, mimeType, data } = block;
  const source = `data:${mimeType};base64,${data}`;
  if (type === "text") return <Code text={String(text)} what="text" />;
  if (type === "image" && /^image\/(?:png|jpeg|gif|webp|avif)$/.test(String(mimeType))) {
    return <img src={source} alt="What the tool returned" />;
  }
  // biome-ignore lint/a11y/useMediaCaption: a tool's sound comes with no captions
  if (type === "audio") return <audio src={source} controls />;
  return <Code text={indented(block)} what="content" />;
}

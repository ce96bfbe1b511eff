import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Server } from "../../api/server.ts";
import type { Tool } from "../../api/tool.ts";
import { isRecord } from "../../formats/json.ts";
import { linkTo } from "../data/view.ts";
import { Code } from "../ui/code.tsx";
import { duration, indented } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Status } from "../ui/labels.tsx";
import { ArgumentsForm } from "./arguments-form.tsx";
import { type CallResult, callTool } from "./call-tool.ts";

export function TryTool({ server, tool }: { server: Server; tool: Tool }): VNode {
  const schema = useMemo(() => JSON.parse(tool.inputSchema ?? "{}") ?? {}, [tool.inputSchema]);
  const [called, setCalled] = useState<CallResult>();
  const running = useRef<AbortController | undefined>(undefined);
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    body.current?.querySelector<HTMLElement>("input, select, textarea, button")?.focus({ preventScroll: true });
    return () => running.current?.abort();
  }, []);

  const run = async (json: string): Promise<void> => {
    setCalled(undefined);
    running.current = new AbortController();
    setCalled(await callTool(server, tool.mcpName, json, running.current.signal));
  };
  return (
    <div ref={body} class="sheet-body">
      <a class="back" href={linkTo({ tool: undefined })}>
        <Icon name="back" />
        All tools
      </a>
      <h3>
        <code>{tool.mcpName}</code>
      </h3>
      {tool.description && <p class="muted prose">{tool.description}</p>}
      <ArgumentsForm
        id={`${server.id} ${tool.mcpName}`}
        inputSchema={tool.inputSchema}
        verb="Run"
        onRun={run}
        onStop={() => running.current?.abort()}
      />
      {called && <ToolResult {...called} />}
      <details>
        <summary>Input schema</summary>
        <Code text={indented(schema)} what="schema" />
      </details>
    </div>
  );
}

function ToolResult({ result: { content, structuredContent, isError }, durationMs }: CallResult): VNode {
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

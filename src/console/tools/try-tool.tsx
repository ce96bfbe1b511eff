import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Server } from "../../api/server.ts";
import type { Tool } from "../../api/tool.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { isRecord } from "../../formats/json.ts";
import { linkTo } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { useForm } from "../forms/form.ts";
import { FormElement } from "../forms/form-element.tsx";
import { type Option, SelectField, TextField } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { confirm } from "../ui/confirm.tsx";
import { duration, indented } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Status } from "../ui/labels.tsx";
import { type CallResult, callTool } from "./call-tool.ts";
import { argumentsJson, fieldName, fieldsOf, type Parameter, parametersOf, parsed } from "./parameters.ts";

/** What has been typed for each tool, so that it is still there after Escape or a look at another tab. */
const drafts = new Map<string, Record<string, string>>();

export function TryTool({ server, tool }: { server: Server; tool: Tool }): VNode {
  const schema = useMemo(() => JSON.parse(tool.inputSchema ?? "{}") ?? {}, [tool.inputSchema]);
  const parameters = useMemo(() => parametersOf(schema), [schema]);
  const draftKey = [useWorkspace().me.userId, server.id, tool.mcpName, tool.inputSchema].join();
  const form = useForm(drafts.get(draftKey) ?? {});
  drafts.set(draftKey, form.values);
  const isRaw = form.values.input === "json";
  const [called, setCalled] = useState<CallResult>();
  const running = useRef<AbortController | undefined>(undefined);
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    body.current?.querySelector<HTMLElement>("input, select, textarea, button")?.focus({ preventScroll: true });
    return () => running.current?.abort();
  }, []);

  const run = async (typed: Record<string, string>): Promise<void> => {
    setCalled(undefined);
    const json = isRaw ? typed.arguments?.trim() || "{}" : argumentsJson(parameters, typed);
    if (!isRecord(parsed(json))) throw invalidField("arguments", "must be a JSON object.");
    running.current = new AbortController();
    setCalled(await callTool(server, tool.mcpName, json, running.current.signal));
  };
  const showJson = async (typed: Record<string, string>): Promise<void> => {
    const optional = parameters.map((parameter) => ({ ...parameter, isRequired: false }));
    form.set({ input: "json", arguments: argumentsJson(optional, typed).replace(/^\{\}$/, "") });
  };
  const showForm = async ({ arguments: json = "" }: Record<string, string>): Promise<void> => {
    const { typed, isWhole } = fieldsOf(parameters, json);
    const consequence = "The form has no field for some of it, or it is not a JSON object.";
    if (!isWhole && !(await confirm({ title: "Discard some of this JSON?", consequence, verb: "Discard" }))) return;
    form.set({ ...typed, input: "form" });
  };
  const buttons = (
    <>
      <Button kind="primary" type="submit" icon="play" isBusy={form.isBusy}>
        Run
      </Button>
      {form.isBusy && <Button onClick={() => running.current?.abort()}>Stop</Button>}
      <Button kind="quiet" onClick={() => void form.attempt(isRaw ? showForm : showJson)}>
        {isRaw ? "Use the form" : "Write JSON"}
      </Button>
    </>
  );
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
      <FormElement form={form} onSubmit={run} buttons={buttons}>
        {isRaw ? (
          <TextField name="arguments" label="Arguments" kind="code" rows={5} placeholder="{}" />
        ) : (
          parameters.map((one, position) => (
            <ParameterField key={one.name} parameter={one} name={fieldName(position)} />
          ))
        )}
      </FormElement>
      {called && <ToolResult {...called} />}
      <details>
        <summary>Input schema</summary>
        <Code text={indented(schema)} what="schema" />
      </details>
    </div>
  );
}

function ParameterField({ parameter, name }: { parameter: Parameter; name: string }): VNode {
  const { kind, typeName, isRequired, description, options } = parameter;
  const field = { name, label: parameter.name, isRequired, hint: description };
  const fallback = parameter.default === undefined ? undefined : `Default: ${shown(parameter.default)}`;
  if (options) {
    const choices = options.map((option): Option => [JSON.stringify(option), shown(option)]);
    return <SelectField {...field} options={[["", fallback ?? "Not set"], ...choices]} />;
  }
  if (kind === "number") return <TextField {...field} placeholder={fallback ?? typeName} />;
  if (kind === "text") return <TextField {...field} rows={1} placeholder={fallback} />;
  return <TextField {...field} kind="code" rows={2} placeholder={fallback ?? `JSON ${typeName}`} />;
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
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

import type { ToolDifference } from "../api/routes/gateway.ts";
import type { TraceContext } from "../diagnostics/tracer.ts";
import { parseByValue } from "../formats/json.ts";

/** A tool as `tools/list` shows it. Fields that we do not know are kept. */
export interface ToolDefinition {
  name: string;
  description?: string;
  inputSchema: Record<string, unknown>;
  [field: string]: unknown;
}

export interface ToolResult {
  content: { type: string; [field: string]: unknown }[];
  structuredContent?: unknown;
  isError?: boolean;
  [field: string]: unknown;
}

export interface ToolCall {
  name: string;
  /** A number that a double cannot hold exactly is a `JSON.rawJSON` value, so it leaves as it came. */
  args: Record<string, unknown>;
  signal: AbortSignal;
  /** To pass on, while the hub sends traces. */
  trace?: TraceContext;
}

/** Tools implemented in this process rather than relayed. `call` is only given names that `list` returned. */
export interface LocalTools {
  list(): Promise<ToolDefinition[]>;
  /** Bad arguments and failed work are `isError` results, which a model can read; a thrown Failure becomes one. */
  call(call: ToolCall): Promise<ToolResult>;
}

/** Compares definitions, ignoring the order of members and how numbers are written. */
export function sameDefinition(a: unknown, b: unknown): boolean {
  const plain = (value: unknown): unknown => parseByValue(JSON.stringify(value ?? null));
  return Bun.deepEquals(plain(a), plain(b), true);
}

export function differences(storedTools: ToolDefinition[], liveTools: ToolDefinition[]): ToolDifference[] {
  const byName = (tools: ToolDefinition[]): Map<string, ToolDefinition> =>
    new Map(tools.map((tool) => [tool.name, tool]));
  const [before, after] = [byName(storedTools), byName(liveTools)];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name): ToolDifference[] => {
    const [stored, live] = [before.get(name), after.get(name)];
    if (sameDefinition(stored, live)) return [];
    return [{ name, change: stored ? (live ? "changed" : "removed") : "added", stored, live }];
  });
}

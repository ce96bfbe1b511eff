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
}

/** Tools that are made here rather than relayed. `call` is only given names that `list` returned. */
export interface ToolSet {
  list(): Promise<ToolDefinition[]>;
  /** Bad arguments and failed work are `isError` results, which a model can read; a thrown Failure becomes one. */
  call(call: ToolCall): Promise<ToolResult>;
}

import * as v from "valibot";
import { fields, guid, jsonText, text } from "./schema.ts";

export const toolCategories = ["automation", "agent", "agentic-process", "api-workflow"] as const;

export type ToolCategory = (typeof toolCategories)[number];

export interface Tool {
  id: string;
  serverId: string;
  /** 0 is an Orchestrator resource. */
  type: number;
  name: string;
  /** The name that MCP clients see. */
  mcpName: string;
  /** A category, or "Tool" for one that a server listed. */
  processType: string;
  description: string;
  targetIdentifier?: string;
  targetFolderKey?: string;
  /** The schemas and the metadata are JSON in a string. */
  inputSchema?: string;
  outputSchema?: string;
  metadata?: string;
  /** As the server lists them, such as `readOnlyHint`. Only a hub sends them. */
  annotations?: Record<string, unknown>;
  /** False for a disabled tool. Only a hub sends it. */
  enabled?: boolean;
  /** Whether a reader may call it. Only a hub sends it. */
  readOnly?: boolean;
  createdAt: string;
  updatedAt?: string;
}

const changeable = {
  name: text(1, 100),
  description: text(1, 4000),
  targetIdentifier: v.pipe(guid, v.description("The process's key")),
  targetFolderKey: v.pipe(guid, v.description("The key of the process's folder")),
  inputSchema: v.optional(jsonText),
  outputSchema: v.optional(jsonText),
  metadata: v.optional(jsonText),
};

/** A process, served as a tool of a `uipath` server. */
export const newTool = fields({
  type: v.optional(v.literal(0)),
  processType: v.picklist(toolCategories),
  mcpName: v.optional(v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, '_' or '-'."))),
  ...changeable,
});

export const toolChange = v.partial(fields(changeable));

export type NewTool = v.InferOutput<typeof newTool>;

import type { Json } from "./json.ts";

/** A legacy peer opens a session with `initialize`. A modern one describes itself in every request. */
export type Era = "legacy" | "modern";

export const modernVersion = "2026-07-28";

export const latestLegacyVersion = "2025-11-25";

export const legacyVersions = [latestLegacyVersion, "2025-06-18", "2025-03-26", "2024-11-05"];

export const metaKeys = {
  version: "io.modelcontextprotocol/protocolVersion",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  logLevel: "io.modelcontextprotocol/logLevel",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  subscriptionId: "io.modelcontextprotocol/subscriptionId",
} as const;

/** The requests during which a modern server may ask its client for input. */
export const interactiveMethods = new Set(["tools/call", "prompts/get", "resources/read"]);

/** Each list that can change: the capability that announces it, its modern filter and its notification. */
export const changingLists = [
  { capability: "tools", filter: "toolsListChanged", method: "notifications/tools/list_changed" },
  { capability: "prompts", filter: "promptsListChanged", method: "notifications/prompts/list_changed" },
  { capability: "resources", filter: "resourcesListChanged", method: "notifications/resources/list_changed" },
] as const;

export const resourceUpdated = "notifications/resources/updated";

/** Whether a notification is about the server's state, rather than one caller's call. */
export function announcesChange(method: string): boolean {
  return method === resourceUpdated || changingLists.some((list) => list.method === method);
}

export const logLevels = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/** Tasks exist in both eras, in forms that do not translate. */
export function withoutTasks(capabilities: Json): Json {
  const extensions = capabilities.get("extensions")?.with({ "io.modelcontextprotocol/tasks": undefined });
  return capabilities.with({ tasks: undefined, extensions });
}

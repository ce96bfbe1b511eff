import type { ToolDifference } from "../api/routes/gateway.ts";
import { parseByValue } from "../system/json.ts";
import type { ToolDefinition } from "./tool-set.ts";

/** The order of members is no difference, nor is how a number is spelled. */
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

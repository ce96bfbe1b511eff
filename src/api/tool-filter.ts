import * as v from "valibot";
import { fields, text } from "./schema.ts";

/** Names as MCP clients see them. `*` stands for any text. */
export const toolNames = v.optional(v.pipe(v.array(text(1, 200)), v.maxLength(5000, "must have at most 5000 names.")));

/** Which of a server's tools are served. It goes by name, so it also covers tools that the hub has not seen yet. */
export const toolFilter = fields({ allow: toolNames, deny: toolNames });

export const toolSwitches = fields({ enable: toolNames, disable: toolNames });

export type ToolFilter = v.InferOutput<typeof toolFilter>;

export type ToolSwitches = v.InferOutput<typeof toolSwitches>;

export function isEnabled(filter: ToolFilter | undefined, tool: string): boolean {
  const isAllowed = filter?.allow?.some((pattern) => matchesPattern(pattern, tool)) ?? true;
  return isAllowed && !filter?.deny?.some((pattern) => matchesLoosely(pattern, tool));
}

export function limitsTools(filter: ToolFilter | undefined): boolean {
  return filter?.allow !== undefined || !!filter?.deny?.length;
}

/** Switching `*` resets the filter. Enabling a name does not lift a wider pattern that denies it. */
export function switchTool({ allow, deny = [] }: ToolFilter, name: string, enabled: boolean): ToolFilter {
  if (name === "*") return enabled ? { deny: [] } : { allow: [], deny: [] };
  const others = (names: string[]): string[] => names.filter((other) => !matchesPattern(name, other));
  return {
    ...(allow && { allow: enabled ? [...others(allow), name] : others(allow) }),
    deny: enabled ? deny.filter((other) => !matchesLoosely(name, other)) : [...others(deny), name],
  };
}

/** For deny lists and rules. It ignores case and surrounding space, as some servers do when they look a tool up. */
export function matchesLoosely(pattern: string, name: string): boolean {
  return matchesPattern(pattern.toLowerCase(), name.trim().toLowerCase());
}

/** Not a regular expression, which a long name could make backtrack. */
export function matchesPattern(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop() ?? "";
  if (!name.startsWith(head)) return false;
  let position = head.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return name.length - tail.length >= position && name.endsWith(tail);
}

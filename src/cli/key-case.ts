import { isRecord } from "../formats/json.ts";

/** `mcpUrl`, `Expiration Date` and `feedback-enabled` become `McpUrl`, `ExpirationDate` and `FeedbackEnabled`. */
export function pascalCase(key: string): string {
  return key.replace(/(?:^|(?<=\w)[ _-]+)([a-z\d])/gi, (_match, first: string) => first.toUpperCase());
}

/** Renames keys at every depth, except inside the value of a verbatim key. */
export function pascalKeys(value: unknown, verbatim: string[] = []): unknown {
  if (Array.isArray(value)) return value.map((item) => pascalKeys(item, verbatim));
  if (!isRecord(value)) return value;
  const taken = new Set(Object.keys(value));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      // Of two keys that differ only in case, one keeps its name, so that neither value is lost.
      const name = taken.has(pascalCase(key)) ? key : pascalCase(key);
      taken.add(name);
      return [name, verbatim.includes(key) ? item : pascalKeys(item, verbatim)];
    }),
  );
}

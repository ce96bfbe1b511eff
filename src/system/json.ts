// TypeScript's libraries do not declare these two yet.
const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON(text: string): unknown;
  isRawJSON?(value: unknown): boolean;
};

/** A number that a double cannot hold, kept as written: `JSON.stringify` prints its digits unchanged. */
export const rawNumber = rawJSON;

export function isRawNumber(value: unknown): value is { rawJSON: string } {
  // The console runs this too, and an older browser has no raw numbers.
  return isRawJSON?.(value) ?? false;
}

/** The number that JSON text spells, raw if it would print differently, as `3.10` and `9007199254740993` would. */
export function exactNumber(written: string): unknown {
  return String(Number(written)) === written ? Number(written) : rawNumber(written);
}

/** Text as it is, and a number or a boolean as it was written. Undefined for anything else. */
export function scalarText(value: unknown): string | undefined {
  if (isRawNumber(value)) return value.rawJSON;
  return ["string", "number", "boolean"].includes(typeof value) ? String(value) : undefined;
}

/** Whether a value is a JSON object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isRawNumber(value);
}

/** What a reader of the value's JSON would get: dates are text, undefined members are gone, and no number is rounded. */
export function asJson(value: unknown): unknown {
  return parseExactly(JSON.stringify(value ?? null));
}

/** Undefined unless the text is JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `JSON.parse`, but a number that would not print as it was written stays raw. */
export function parseExactly(json: string): unknown {
  return JSON.parse(json, (_key, item, context?: { source: string }) =>
    typeof item === "number" && context ? exactNumber(context.source) : item,
  );
}

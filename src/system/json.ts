// TypeScript's libraries do not declare these two yet.
const { rawJSON, isRawJSON } = JSON as unknown as {
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): value is { rawJSON: string };
};

/** A number that a double cannot hold, kept as written: `JSON.stringify` prints its digits unchanged. */
export const rawNumber = rawJSON;

export const isRawNumber = isRawJSON;

/** Whether a value is a JSON object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isRawNumber(value);
}

/** What a reader of the value's JSON would get: dates are text, undefined members are gone, and no number is rounded. */
export function asJson(value: unknown): unknown {
  return parseExactly(JSON.stringify(value ?? null));
}

/** `JSON.parse`, but a number that would not print as it was written stays raw. */
export function parseExactly(json: string): unknown {
  return JSON.parse(json, (_key, item, context?: { source: string }) =>
    typeof item === "number" && context && context.source !== String(item) ? rawNumber(context.source) : item,
  );
}

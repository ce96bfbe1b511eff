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

/** Parses a JSON number. It stays raw if it would print differently, as `3.10` and `9007199254740993` would. */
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

export function recordIn(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function listIn(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Drops undefined members too. A UiPath tenant sends null for what a record lacks. */
export function withoutNulls<Row extends object>(row: Row): Row {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null && value !== undefined)) as Row;
}

/** The value after a JSON round trip: dates are text, undefined members are gone, and no number is rounded. */
export function asJson(value: unknown): unknown {
  return parseExactly(JSON.stringify(value ?? null));
}

/** Undefined unless the text is JSON. */
export function jsonIn(text: string): unknown {
  try {
    return parseByValue(text);
  } catch {
    return undefined;
  }
}

/** `JSON.parse`, but a number that would not print as it was written stays raw. */
export function parseExactly(json: string): unknown {
  return parseWith(json, exactNumber);
}

/** `parseExactly`, but undefined unless the text is JSON. */
export function exactJsonIn(text: string): unknown {
  try {
    return parseExactly(text);
  } catch {
    return undefined;
  }
}

/** A double holds any 15 digits. */
const longNumber = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+e)/i;

/** `JSON.parse`, but a number whose value a double would change stays raw: `5.0` is 5, and `9007199254740993` is raw. */
export function parseByValue(json: string): unknown {
  if (!longNumber.test(json)) return JSON.parse(json);
  return parseWith(json, (written) => (fitsDouble(written) ? Number(written) : rawNumber(written)));
}

function parseWith(json: string, numberOf: (written: string) => unknown): unknown {
  return JSON.parse(json, (_key, item, context?: { source: string }) =>
    typeof item === "number" && context ? numberOf(context.source) : item,
  );
}

function fitsDouble(written: string): boolean {
  const value = Number(written);
  const digits = (number: string): string => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  if (!Number.isFinite(value)) return false;
  return /^-?\d+$/.test(written) ? Number.isSafeInteger(value) : digits(written) === digits(String(value));
}

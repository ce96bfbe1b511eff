import { isRawNumber, isRecord } from "../formats/json.ts";
import type { Serialization } from "./plan.ts";

type Pair = [name: string, value: string];

/** Applied to names and values, but not to the delimiters between them. */
export type Escape = (text: string) => string;

const delimiters: Partial<Record<Serialization["style"], string>> = {
  spaceDelimited: " ",
  pipeDelimited: "|",
  tabDelimited: "\t",
};

export const verbatim: Escape = (text) => text;

/** Leaves only the characters that mean nothing anywhere in a URL. */
export const percentEncode: Escape = (text) =>
  encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/** A value as the name-and-value pairs of a query, a cookie or a form. */
export function toPairs(name: string, value: unknown, { style, explode }: Serialization, encode: Escape): Pair[] {
  if (style === "json") return [[encode(name), encode(JSON.stringify(value))]];
  if (style === "deepObject") return bracketed(name, value).map(([key, text]) => [encode(key), encode(text)]);
  if (explode && isRecord(value)) {
    return fieldsOf(value).flatMap(([key, field]) =>
      [field].flat().map((one): Pair => [encode(key), encode(toText(one))]),
    );
  }
  const items = itemsOf(value).map(encode);
  if (explode) return items.map((item) => [encode(name), item]);
  return [[encode(name), items.join(delimiterOf(style, encode))]];
}

/** A value as one piece of a path, or as a header. */
export function toPathOrHeader(name: string, value: unknown, serialization: Serialization, encode: Escape): string {
  const { style, explode } = serialization;
  if (style === "json") return encode(JSON.stringify(value));
  if (style === "matrix") {
    return toPairs(name, value, serialization, encode)
      .map(([key, text]) => (text === "" ? `;${key}` : `;${key}=${text}`))
      .join("");
  }
  const items =
    explode && isRecord(value)
      ? toPairs(name, value, serialization, encode).map((pair) => pair.join("="))
      : itemsOf(value).map(encode);
  return style === "label" ? `.${items.join(explode ? "." : ",")}` : items.join(delimiterOf(style, encode));
}

/** A number keeps its digits, and a nested value becomes JSON. */
export function toText(value: unknown): string {
  if (isRawNumber(value)) return value.rawJSON;
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

function delimiterOf(style: Serialization["style"], encode: Escape): string {
  const delimiter = delimiters[style];
  return delimiter === undefined ? "," : encode(delimiter);
}

function itemsOf(value: unknown): string[] {
  return (isRecord(value) ? fieldsOf(value).flat() : [value].flat()).map(toText);
}

function fieldsOf(value: Record<string, unknown>): [string, unknown][] {
  return Object.entries(value).filter(([, field]) => field !== null);
}

/** OpenAPI defines one level; deeper ones and lists follow the convention of Rails, PHP and Stripe. */
function bracketed(name: string, value: unknown): Pair[] {
  if (isRecord(value)) return fieldsOf(value).flatMap(([key, field]) => bracketed(`${name}[${key}]`, field));
  if (Array.isArray(value)) return value.flatMap((item, index) => bracketed(`${name}[${index}]`, item));
  return [[name, toText(value)]];
}

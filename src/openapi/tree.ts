import { isRecord } from "../formats/json.ts";

/** An object of an OpenAPI document. Real documents break their own rules, so no field's type is taken on trust. */
export type Node = Record<string, unknown>;

export function nodeOf(value: unknown): Node {
  return isRecord(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value : undefined;
}

/** A string, or the number or boolean that YAML made of an unquoted one; empty for anything else. */
export function wordOf(value: unknown): string {
  return typeof value === "object" || value === undefined ? "" : String(value);
}

/** A finite number, quoted or not. */
export function numberOf(value: unknown): number | undefined {
  const number = textOf(value) ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

/** True, quoted or not. */
export function isTrue(value: unknown): boolean {
  return value === true || value === "true";
}

export function textsOf(value: unknown): string[] {
  return listOf(value).filter((item) => typeof item === "string");
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
}

/** Why one operation cannot be a tool. The rest of the document is still imported. */
export class Unusable extends Error {}

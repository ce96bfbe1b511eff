import { isRecord } from "../formats/json.ts";
import { percentDecoded } from "../formats/text.ts";

/** An object in an OpenAPI document. Real documents are often invalid, so every field's type is checked. */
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
export function scalarOf(value: unknown): string {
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
export class UnusableOperation extends Error {}

const maxChain = 64;

/** In a bundle, marks a file that could not be read. Its value is the reason. */
export const unresolvedField = "x-unresolved";

/** The value at a URL fragment such as `#/components/schemas/Pet`. */
export function valueAt(tree: unknown, fragment: string): unknown {
  if (!/^#?$|^#\//.test(fragment)) return undefined;
  let value = tree;
  for (const step of stepsOf(fragment)) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Node)[step];
  }
  return value;
}

/** The last step of a reference: `Pet` for `#/definitions/Pet`. */
export function nameOf(reference: string): string {
  return stepsOf(reference).at(-1) ?? reference;
}

/** What one `$ref` points at, inside the document. */
export function targetOf(document: Node, reference: string): unknown {
  if (!reference.startsWith("#")) {
    throw new UnusableOperation(`it refers to '${reference}', which is outside the document`);
  }
  const target = valueAt(document, reference);
  if (target === undefined) throw new UnusableOperation(`it refers to '${reference}', which does not exist`);
  if (isRecord(target) && typeof target[unresolvedField] === "string")
    throw new UnusableOperation(target[unresolvedField]);
  return target;
}

/** Follows a chain of `$ref`s. Fields beside a `$ref` override those of its target. */
export function resolve(document: Node, value: unknown): Node {
  let node = nodeOf(value);
  for (let hops = 0; typeof node.$ref === "string"; hops++) {
    const { $ref, ...own } = node;
    if (hops === maxChain) throw new UnusableOperation(`its reference '${$ref}' leads in a circle`);
    const target = nodeOf(targetOf(document, node.$ref));
    node = Object.keys(own).length === 0 ? target : { ...target, ...own };
  }
  return node;
}

function stepsOf(fragment: string): string[] {
  return fragment
    .split("/")
    .slice(1)
    .map((step) => percentDecoded(step).replaceAll("~1", "/").replaceAll("~0", "~"));
}

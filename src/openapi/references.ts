import { isRecord } from "../formats/json.ts";
import { type Node, nodeOf, Unusable } from "./tree.ts";

const maxChain = 64;

/** Stands in a bundle for a file that could not be read, and holds the reason. */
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

/** What a reference calls its target: `Pet` for `#/definitions/Pet`. */
export function nameOf(reference: string): string {
  return stepsOf(reference).at(-1) ?? reference;
}

/** What one `$ref` points at, inside the document. */
export function targetOf(document: Node, reference: string): unknown {
  if (!reference.startsWith("#")) {
    throw new Unusable(`it refers to '${reference}', which is outside the document`);
  }
  const target = valueAt(document, reference);
  if (target === undefined) throw new Unusable(`it refers to '${reference}', which does not exist`);
  if (isRecord(target) && typeof target[unresolvedField] === "string") throw new Unusable(target[unresolvedField]);
  return target;
}

/** The object that a value stands for. Fields beside a `$ref` override those of its target. */
export function resolve(document: Node, value: unknown): Node {
  let node = nodeOf(value);
  for (let hops = 0; typeof node.$ref === "string"; hops++) {
    const { $ref, ...own } = node;
    if (hops === maxChain) throw new Unusable(`its reference '${$ref}' leads in a circle`);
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

function percentDecoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

import { Failure } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import { orNull, plainKeywords, type Schema, typesOf } from "./keywords.ts";
import { isTrue, listOf, type Node, nameOf, nodeOf, scalarOf, targetOf, textOf } from "./tree.ts";

/** How much of a schema to write out: levels of nested objects, descriptions, and roughly how many characters. */
interface Detail {
  depth: number;
  descriptions: boolean;
  size: number;
}

/** Tried in turn until the schema fits. The last always does. */
const details: Detail[] = [
  ...[8, 4, 3, 2, 1].map((depth) => ({ depth, descriptions: true, size: 16_000 })),
  { depth: 1, descriptions: false, size: 48_000 },
  { depth: 0, descriptions: false, size: 48_000 },
];

const maxNesting = 256;
const maxWork = 200_000_000;

class TooLarge extends Error {}

/**
 * Returns a converter from a document's schemas to small, self-contained ones: references are inlined, `allOf` is
 * merged, and recursive or deep parts are cut. A result may be looser than its source, never stricter, since the API
 * validates too.
 */
export function schemaConverter(document: Node): (source: unknown) => Schema {
  const converted = new Map<unknown, Schema>();
  let work = 0;

  const convert = (source: unknown): Schema => {
    for (const detail of details) {
      const inliner = new Inliner(document, detail);
      try {
        return inliner.inline(source, detail.depth);
      } catch (error) {
        if (!(error instanceof TooLarge)) throw error;
      } finally {
        work += inliner.size;
      }
    }
    return {};
  };

  return (source) => {
    if (work > maxWork) {
      throw new Failure("too_large", "The document's schemas are too large to write out for every operation.", {
        action: { kind: "fill-in", fields: ["filters"] },
        instructions: "Choose fewer operations with --filter.",
      });
    }
    const node = nodeOf(source);
    const key = Object.keys(node).length === 1 && node.$ref ? node.$ref : source;
    const schema = converted.get(key) ?? convert(source);
    converted.set(key, schema);
    return schema;
  };
}

class Inliner {
  size = 0;
  readonly #enclosing = new Set<Node>();

  constructor(
    readonly document: Node,
    readonly detail: Detail,
  ) {}

  inline(source: unknown, depth: number): Schema {
    return finish(this.#gather(source, depth));
  }

  /** Leaves read-only properties in, because another part of an `allOf` may be the one that requires them. */
  #gather(source: unknown, depth: number): Schema {
    const node = nodeOf(source);
    const own = plainKeywords(node, this.detail.descriptions);
    this.#spend(JSON.stringify(own).length);
    const nullable = isTrue(node.nullable) || isTrue(node["x-nullable"]);
    if (this.#enclosing.has(node)) {
      const type = own.type ?? (node.allOf ? "object" : undefined);
      const cut = { ...(type && { type }), description: "The same shape as above." };
      return nullable ? orNull(cut) : cut;
    }
    if (this.#enclosing.size > maxNesting) throw new TooLarge();
    // Without the properties there is no telling which of the required ones are read-only.
    if (depth === 0) delete own.required;

    this.#enclosing.add(node);
    const bases = [
      ...(typeof node.$ref === "string" ? [targetOf(this.document, node.$ref)] : []),
      ...listOf(node.allOf),
    ].map((base) => this.#gather(base, depth));
    const schema = [...bases, { ...own, ...this.#children(node, depth) }].reduce(merge);
    this.#enclosing.delete(node);
    return nullable ? orNull(schema) : schema;
  }

  #children(node: Node, depth: number): Schema {
    const children: Schema = {};
    // With a tuple, `items` describes only what follows it.
    if (isRecord(node.items) && !node.prefixItems) children.items = this.inline(node.items, depth);

    // `oneOf` becomes `anyOf`: variants often overlap, and cut ones always do, so it would refuse valid values.
    const variants = listOf(node.oneOf ?? node.anyOf);
    if (variants.length > 0) children.anyOf = variants.map((variant) => this.#variant(variant, node, depth));
    if (depth === 0) return children;

    if (isRecord(node.properties)) {
      const properties = Object.entries(node.properties).map(([name, property]): [string, Schema] => {
        this.#spend(name.length + 4);
        return [name, this.inline(property, depth - 1)];
      });
      children.properties = Object.fromEntries(properties);
    }
    const { additionalProperties: others } = node;
    // Subtypes, which a discriminator announces, have fields of their own.
    if (node.patternProperties || node.discriminator) children.additionalProperties = true;
    else if (typeof others === "boolean") children.additionalProperties = others;
    else if (isRecord(others)) children.additionalProperties = this.inline(others, depth - 1);
    return children;
  }

  /** Inlining loses the name that a discriminator's value comes from, so the description gives it. */
  #variant(variant: unknown, union: Node, depth: number): Schema {
    const schema = this.inline(variant, depth);
    const { propertyName, mapping } = nodeOf(union.discriminator);
    const reference = textOf(nodeOf(variant).$ref);
    if (!textOf(propertyName) || !reference) return schema;
    const name = nameOf(reference);
    const [value = name] = Object.entries(nodeOf(mapping)).find(([, to]) => nameOf(scalarOf(to)) === name) ?? [];
    return { ...schema, description: `With ${propertyName} "${value}". ${schema.description ?? ""}`.trim() };
  }

  #spend(size: number): void {
    this.size += size;
    if (this.size > this.detail.size) throw new TooLarge();
  }
}

/** Combines two schemas that both apply. Where they disagree, the second, more specific one wins. */
function merge(first: Schema, second: Schema): Schema {
  const merged = { ...first, ...second };
  if (first.required && second.required) merged.required = [...new Set([...first.required, ...second.required])];
  if (first.items && second.items) merged.items = merge(first.items, second.items);
  if (first.properties && second.properties) {
    const properties = new Map(Object.entries(first.properties));
    for (const [name, property] of Object.entries(second.properties)) {
      properties.set(name, merge(properties.get(name) ?? {}, property));
    }
    merged.properties = Object.fromEntries(properties);
  }
  return merged;
}

function finish(gathered: Schema): Schema {
  const schema = { ...gathered };
  if (typesOf(schema).includes("array")) schema.items ??= {};
  // The variants' fields would count as additional.
  if (schema.anyOf && schema.additionalProperties !== true) delete schema.additionalProperties;
  if (schema.anyOf?.every(({ type }) => type === "object")) schema.type ??= "object";

  const { properties } = schema;
  if (properties) {
    schema.properties = Object.fromEntries(Object.entries(properties).filter(([, { readOnly }]) => !readOnly));
    if (schema.required) schema.required = schema.required.filter((name) => !properties[name]?.readOnly);
  }
  return schema;
}

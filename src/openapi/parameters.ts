import type { Schema } from "./keywords.ts";
import { encodingOf, isConcrete } from "./media-types.ts";
import { type ParameterLocation, type Serialization, styles } from "./plan.ts";
import { isTrue, listOf, type Node, nodeOf, scalarOf, textOf, UnusableOperation } from "./tree.ts";

/** A parameter, the same whichever version declared it. */
export interface Parameter extends Serialization {
  name: string;
  in: ParameterLocation;
  required: boolean;
  allowReserved: boolean;
  description?: string;
  /** As the document has it. */
  schema: unknown;
}

const defaultStyles = { path: "simple", header: "simple", query: "form", cookie: "form" } as const;

const collectionStyles: Record<string, Serialization["style"]> = {
  ssv: "spaceDelimited",
  tsv: "tabDelimited",
  pipes: "pipeDelimited",
};

/** Headers that a caller cannot set: they come from the request's framing or the server's settings. */
const reservedHeaders =
  /^(accept|accept-encoding|authorization|connection|content-(type|length)|cookie|expect|host|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

export const placeholder = /\{([^{}]+)\}/g;

/** The parameters outside the body. */
export function parametersOf(declared: Node[], path: string): Parameter[] {
  // Trust the path template: documents leave its parameters undeclared, and declare ones that it lacks.
  const inPath = [...new Set(Array.from(path.matchAll(placeholder), ([, name]) => name))].map(
    (name) =>
      declared.find((node) => node.in === "path" && scalarOf(node.name) === name) ?? {
        name,
        in: "path",
        type: "string",
      },
  );
  return [...inPath, ...declared.filter((node) => ["query", "header", "cookie"].includes(scalarOf(node.in)))]
    .map(toParameter)
    .filter(({ name, in: place }) => {
      if (place !== "header") return true;
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new UnusableOperation(`'${name}' is not a valid header name`);
      return !reservedHeaders.test(name.toLowerCase());
    });
}

/**
 * What to send when a caller leaves a parameter out. A `default` should be what the API assumes anyway, but for a
 * header or a version it is often what the client is expected to send. Elsewhere it may be a mere example.
 */
export function defaultOf({ name, in: place, required }: Parameter, schema: Schema): unknown {
  const only = required && schema.enum?.length === 1 ? schema.enum[0] : undefined;
  const isExpected = place === "header" || (place === "query" && /^(api[-_]?)?version$/i.test(name));
  const value = place === "path" ? undefined : (only ?? (isExpected ? schema.default : undefined));
  return /^[ -~]+$/.test(scalarOf(value)) ? value : undefined;
}

/** The media type that a document gives as the value of an `Accept` or `Content-Type` parameter. */
export function declaredMediaType(declared: Node[], header: "accept" | "content-type"): string | undefined {
  const node = declared.find((one) => one.in === "header" && scalarOf(one.name).toLowerCase() === header);
  const schema = nodeOf(node?.schema ?? node);
  const value = textOf(schema.default ?? schema.const ?? listOf(schema.enum)[0]);
  return value && isConcrete(value) ? value : undefined;
}

/** For a parameter, a 2.0 form field, or the `encoding` of a 3.x one. */
export function serializationOf(node: Node, fallback: "simple" | "form"): Serialization {
  // Only 2.0 puts `type` on the parameter itself.
  if (node.type !== undefined) {
    const format = scalarOf(node.collectionFormat);
    const style = Object.hasOwn(collectionStyles, format) ? collectionStyles[format] : undefined;
    return { style: style ?? fallback, explode: format === "multi" };
  }
  const style = styles.find((known) => known === node.style) ?? fallback;
  return { style, explode: isTrue(node.explode ?? style === "form") };
}

function toParameter(node: Node): Parameter {
  const place = node.in as ParameterLocation;
  const name = scalarOf(node.name);
  if (name === "") throw new UnusableOperation(`one of its ${place} parameters has no name`);
  const [mediaType = "", media] = Object.entries(nodeOf(node.content))[0] ?? [];
  return {
    name,
    in: place,
    ...serializationOf(node, defaultStyles[place]),
    ...(encodingOf(mediaType) === "json" && { style: "json" }),
    required: place === "path" || isTrue(node.required),
    allowReserved: place === "query" && isTrue(node.allowReserved),
    description: textOf(node.description),
    schema: node.schema ?? nodeOf(media).schema ?? node,
  };
}

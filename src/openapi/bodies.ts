import { type Schema, typesOf } from "./keywords.ts";
import { baseMediaType, encodingOf, isConcrete } from "./media-types.ts";
import { isVersion2, type Operation } from "./operations.ts";
import { serializationOf } from "./parameters.ts";
import type { BodyPlan, PartPlan } from "./plan.ts";
import { isTrue, type Node, nodeOf, resolve, scalarOf, textOf, textsOf, UnusableOperation } from "./tree.ts";

/** A request body in the one media type that decides both its schema and its encoding. */
export interface Body extends Omit<BodyPlan, "from"> {
  schema: Schema;
  description?: string;
}

const preference = ["json", "form", "multipart", "text", "binary"] as const;

const plainTypes = {
  json: "application/json",
  form: "application/x-www-form-urlencoded",
  multipart: "multipart/form-data",
  text: "text/plain",
  binary: "application/octet-stream",
};

const fileNote = "A file: its bytes in base64 or, to give its type and name, data:<type>;name=<name>;base64,<bytes>.";

export function bodyOf(
  document: Node,
  operation: Operation,
  declared: Node[],
  convert: (source: unknown) => Schema,
): Body | undefined {
  const source = isVersion2(document)
    ? version2Body(declared, textsOf(operation.node.consumes ?? document.consumes))
    : resolve(document, operation.node.requestBody);
  const content = nodeOf(source.content);
  const required = isTrue(source.required);
  if (Object.keys(content).length === 0) return undefined;
  if (operation.method === "GET" || operation.method === "HEAD") {
    if (required) throw new UnusableOperation(`it needs a body, which a ${operation.method} request cannot carry`);
    return undefined;
  }

  // Generators offer JSON beside multipart even for a body with a file, which only multipart can carry.
  const uploads = Object.keys(content).filter(
    (type) =>
      encodingOf(type) === "multipart" &&
      Object.values(convert(nodeOf(content[type]).schema).properties ?? {}).some(fileIn),
  );
  const chosen = chooseMediaType(uploads.length > 0 ? uploads : Object.keys(content));
  const media = nodeOf(content[chosen.mediaType]);
  const schema = convert(media.schema);
  // A media range such as `image/*` gives no encoding, and generators label raw uploads as JSON by default.
  const encoding = chosen.encoding === "json" && schema.format === "binary" ? "binary" : chosen.encoding;
  const usable = isConcrete(chosen.mediaType) && encoding === chosen.encoding;
  const mediaType = usable ? chosen.mediaType : plainTypes[encoding];
  const body = { encoding, mediaType, required, description: textOf(source.description) };

  if (encoding === "json") return { ...body, schema };
  if (encoding === "binary") return { ...body, schema: asFile({}) };
  if (encoding === "text") return { ...body, schema: asText(schema, mediaType) };
  const parts = new Map(Object.entries(nodeOf(media.encoding)).map(([name, node]) => [name, partOf(nodeOf(node))]));
  const form = encoding === "multipart" ? withFiles(schema, parts) : schema;
  return { ...body, schema: { ...form, type: "object" }, parts: Object.fromEntries(parts) };
}

/** 2.0's `body` or `formData` parameters, as a 3.x request body. */
function version2Body(declared: Node[], consumes: string[]): Node {
  const body = declared.find((parameter) => parameter.in === "body");
  if (body) {
    const mediaTypes = consumes.length > 0 ? consumes : [plainTypes.json];
    return { ...body, content: Object.fromEntries(mediaTypes.map((type) => [type, { schema: body.schema }])) };
  }
  const fields = declared.filter((parameter) => parameter.in === "formData");
  if (fields.length === 0) return {};
  const offered = consumes.map(encodingOf);
  const hasFile = fields.some((field) => field.type === "file" || nodeOf(field.items).type === "file");
  const multipart = hasFile || (offered.includes("multipart") && !offered.includes("form"));
  const required = fields.filter((field) => isTrue(field.required)).map(({ name }) => name);
  const media = {
    schema: { properties: Object.fromEntries(fields.map((field) => [scalarOf(field.name), field])), required },
    encoding: Object.fromEntries(fields.map((field) => [scalarOf(field.name), serializationOf(field, "form")])),
  };
  return { required: required.length > 0, content: { [plainTypes[multipart ? "multipart" : "form"]]: media } };
}

function chooseMediaType(offered: string[]): Pick<Body, "encoding" | "mediaType"> {
  for (const encoding of preference) {
    const candidates = offered.filter(
      (type) => (baseMediaType(type) === "*/*" ? "json" : encodingOf(type)) === encoding,
    );
    const mediaType =
      candidates.find((type) => type === plainTypes[encoding]) ?? candidates.find(isConcrete) ?? candidates[0];
    if (mediaType !== undefined) return { encoding, mediaType };
  }
  throw new UnusableOperation(`its body is ${offered.join(" or ")}, which is not supported`);
}

function partOf(encoding: Node): PartPlan {
  const styled = encoding.style !== undefined || encoding.explode !== undefined;
  const mediaType = textOf(encoding.contentType)?.split(",")[0]?.trim();
  return {
    ...(styled && { spelling: serializationOf(encoding, "form") }),
    ...(mediaType && isConcrete(mediaType) && { mediaType }),
  };
}

/** Rewrites the fields that are files, and notes them in `parts`. */
function withFiles(form: Schema, parts: Map<string, PartPlan>): Schema {
  const fields = Object.entries(form.properties ?? {}).map(([name, field]): [string, Schema] => {
    // 3.1 leaves a file's schema without a type, and says what it is in the encoding.
    const mediaType = parts.get(name)?.mediaType;
    const isUntypedFile = !(field.items ?? field).type && mediaType && encodingOf(mediaType) === "binary";
    const file = isUntypedFile ? field : fileIn(field);
    if (!file) return [name, field];
    parts.set(name, { mediaType, file: true });
    return [name, file.items ? { ...file, items: asFile({}) } : asFile(field)];
  });
  return {
    ...form,
    ...(form.properties && { properties: Object.fromEntries(fields) }),
    ...(form.anyOf && { anyOf: form.anyOf.map((variant) => withFiles(variant, parts)) }),
  };
}

/** The schema of a field's file or list of files. FastAPI and others put an optional one in a union with null. */
function fileIn(field: Schema): Schema | undefined {
  return [field, ...(field.anyOf ?? [])].find((one) => (one.items ?? one).format === "binary");
}

function asFile({ description = "" }: Schema): Schema {
  return { type: "string", contentEncoding: "base64", description: `${description}\n${fileNote}`.trim() };
}

function asText(schema: Schema, mediaType: string): Schema {
  if (typesOf(schema).includes("string") && schema.format !== "binary") return schema;
  const fields = Object.keys(schema.properties ?? {}).join(", ");
  return { type: "string", description: `The body as ${mediaType} text${fields && `, with the fields ${fields}`}.` };
}

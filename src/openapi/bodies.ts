import { type Schema, typesOf } from "./keywords.ts";
import { baseMediaType, encodingOf, isConcrete } from "./media-types.ts";
import { isVersion2, type Operation } from "./operations.ts";
import { declaredMediaType, serializationOf } from "./parameters.ts";
import { asPatch, jsonPatch, objectPatches } from "./patches.ts";
import type { BodyPlan, PartPlan } from "./plan.ts";
import { isTrue, type Node, nodeOf, resolve, scalarOf, textOf, textsOf, UnusableOperation } from "./tree.ts";

/** A request body in the one media type that decides both its schema and its encoding. */
export interface Body extends Omit<BodyPlan, "from" | "choice"> {
  schema: Schema;
  /** The formats of a patch that a caller may choose from. */
  mediaTypes?: string[];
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
  const stated = declaredMediaType(declared, "content-type");
  const source = isVersion2(document)
    ? version2Body(declared, textsOf(operation.node.consumes ?? (stated ? [stated] : document.consumes)))
    : resolve(document, operation.node.requestBody);
  const content = nodeOf(source.content);
  const required = isTrue(source.required);
  if (Object.keys(content).length === 0) return undefined;
  if (operation.method === "GET" || operation.method === "HEAD") {
    if (required) throw new UnusableOperation(`it needs a body, which a ${operation.method} request cannot carry`);
    return undefined;
  }

  const offered = Object.keys(content);
  // Generators offer JSON beside a form, or call the form URL-encoded, even if it has a file. Only multipart carries one.
  const upload = (["multipart", "form"] as const)
    .flatMap((encoding) => offered.filter((type) => encodingOf(type) === encoding))
    .find((type) => hasFile(convert(nodeOf(content[type]).schema)));
  const chosen = chooseMediaType(upload ? [upload] : offered);
  const media = nodeOf(content[chosen.mediaType]);
  const schema = convert(media.schema);
  const encoding = upload ? "multipart" : encodingFor(schema, chosen);
  const usable = [chosen.mediaType, stated ?? ""].find((type) => isConcrete(type) && encodingOf(type) === encoding);
  const mediaType = usable ?? plainTypes[encoding];
  const body = { encoding, mediaType, required, description: textOf(source.description) };

  if (encoding === "json") return { ...body, schema, ...asPatch(schema, mediaType, offered) };
  if (encoding === "binary") return { ...body, schema: asFile({}) };
  if (encoding === "text") return { ...body, schema: asText(schema, mediaType) };
  const parts = new Map(Object.entries(nodeOf(media.encoding)).map(([name, node]) => [name, partOf(nodeOf(node))]));
  const form = encoding === "multipart" ? withFiles(schema, parts) : schema;
  const takesAnyFile = form.additionalProperties !== schema.additionalProperties;
  return {
    ...body,
    schema: { ...form, type: "object" },
    parts: Object.fromEntries(parts),
    ...(takesAnyFile && { otherParts: { file: true } }),
  };
}

/** A media range such as `image/*` gives no encoding, and generators label raw uploads as JSON by default. */
function encodingFor(schema: Schema, { encoding, mediaType }: Pick<Body, "encoding" | "mediaType">): Body["encoding"] {
  if (encoding !== "json") return encoding;
  if (schema.format === "binary") return "binary";
  return baseMediaType(mediaType) === "*/*" && schema.type === "string" ? "text" : "json";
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
  const isUpload = fields.some((field) => field.type === "file" || nodeOf(field.items).type === "file");
  const multipart = isUpload || (offered.includes("multipart") && !offered.includes("form"));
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
    const named = [plainTypes[encoding], ...objectPatches].flatMap((base) =>
      candidates.filter((type) => baseMediaType(type) === base),
    );
    // ASP.NET lists JSON Patch first for any body.
    const concrete = candidates.filter((type) => isConcrete(type) && baseMediaType(type) !== jsonPatch);
    const mediaType =
      candidates.find((type) => type === plainTypes[encoding]) ??
      named[0] ??
      concrete[0] ??
      candidates.find(isConcrete) ??
      candidates[0];
    if (mediaType !== undefined) return { encoding, mediaType };
  }
  throw new UnusableOperation(`its body is ${offered.join(" or ")}, which is not supported`);
}

function partOf(encoding: Node): PartPlan {
  const styled = encoding.style !== undefined || encoding.explode !== undefined;
  const first = textOf(encoding.contentType)?.split(",")[0]?.trim();
  const mediaType = /^(image|audio|video)\/\*$/.test(first ?? "") ? plainTypes.binary : first;
  return {
    ...(styled && { spelling: serializationOf(encoding, "form") }),
    ...(mediaType && isConcrete(mediaType) && { mediaType }),
  };
}

function hasFile(form: Schema): boolean {
  const fields = [form, ...Object.values(form.properties ?? {}), othersIn(form)];
  return fields.some(fileIn) || (form.anyOf ?? []).some(hasFile);
}

/** Rewrites the fields that are files, and notes them in `parts`. */
function withFiles(form: Schema, parts: Map<string, PartPlan>): Schema {
  // A form that is described as a bare file needs a field to carry it.
  if (!form.properties && fileIn(form)) return withFiles({ properties: { file: form }, required: ["file"] }, parts);
  const others = fileIn(othersIn(form));
  const fields = Object.entries(form.properties ?? {}).map(([name, field]): [string, Schema] => {
    const part = parts.get(name);
    const file = isFileByEncoding(field, part) ? field : fileIn(field);
    if (file) parts.set(name, { mediaType: part?.mediaType, file: true });
    else if (others) parts.set(name, part ?? {});
    return [name, file ? asFiles(file, field) : field];
  });
  return {
    ...form,
    ...(form.properties && { properties: Object.fromEntries(fields) }),
    ...(others && { additionalProperties: asFiles(others, others) }),
    ...(form.anyOf && { anyOf: form.anyOf.map((variant) => withFiles(variant, parts)) }),
  };
}

function othersIn({ additionalProperties }: Schema): Schema {
  return typeof additionalProperties === "object" ? additionalProperties : {};
}

/** The schema of a field's file or list of files. FastAPI and others put an optional one in a union with null. */
function fileIn(field: Schema): Schema | undefined {
  const isFile = (one?: Schema): boolean => one?.format === "binary" || one?.format === "file";
  return [field, ...(field.anyOf ?? [])].find((one) => isFile(one) || isFile(one.items));
}

/** 3.1 leaves a file's schema without a type, or as a plain string, and says what it is in the encoding. */
function isFileByEncoding(field: Schema, part?: PartPlan): boolean {
  const { type = "string", format, contentEncoding } = field.items ?? field;
  const takesBytes = part?.mediaType !== undefined && encodingOf(part.mediaType) === "binary";
  return takesBytes && type === "string" && !format && !contentEncoding;
}

function asFiles(file: Schema, field: Schema): Schema {
  const { format: _, ...list } = file;
  return file.items ? { ...list, items: asFile({}) } : asFile(field);
}

function asFile({ description = "" }: Schema): Schema {
  return { type: "string", contentEncoding: "base64", description: `${description}\n${fileNote}`.trim() };
}

function asText(schema: Schema, mediaType: string): Schema {
  if (typesOf(schema).includes("string") && schema.format !== "binary") return schema;
  const fields = Object.keys(schema.properties ?? {}).join(", ");
  return { type: "string", description: `The body as ${mediaType} text${fields && `, with the fields ${fields}`}.` };
}

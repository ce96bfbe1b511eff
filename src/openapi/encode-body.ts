import { invalidField } from "../diagnostics/failure.ts";
import { isRecord } from "../formats/json.ts";
import { encodingOf, isConcrete } from "./media-types.ts";
import type { BodyPlan, PartPlan } from "./plan.ts";
import { percentEncode, toPairs, toText, verbatim } from "./styles.ts";
import { nodeOf, textOf } from "./tree.ts";

interface Content {
  mediaType: string;
  content: string | Uint8Array<ArrayBuffer>;
}

interface Part {
  name: string;
  filename?: string;
  mediaType?: string;
  content: string | Uint8Array<ArrayBuffer>;
}

interface Field extends PartPlan {
  name: string;
  value: unknown;
}

/** Undefined when the body is optional and the caller gave none of it. */
export function encodeBody(plan: BodyPlan, args: Record<string, unknown>): Content | undefined {
  const value = bodyValue(plan, args);
  const { mediaType } = plan;
  if (value === undefined) return undefined;
  switch (plan.encoding) {
    case "json":
      return { mediaType: chosenMediaType(plan, args, value), content: JSON.stringify(value) };
    case "text":
      return { mediaType, content: toText(value) };
    case "binary": {
      const file = decodeFile(String(plan.from), value);
      return { mediaType: file.mediaType ?? mediaType, content: file.content };
    }
    case "form": {
      const parts = fieldsOf(plan, value).flatMap((field) => formPairs(field));
      return { mediaType, content: parts.map((pair) => pair.join("=")).join("&") };
    }
    case "multipart":
      return multipart(fieldsOf(plan, value).flatMap(partsOf));
  }
}

function chosenMediaType({ choice, mediaType }: BodyPlan, args: Record<string, unknown>, value: unknown): string {
  if (!choice) return mediaType;
  const isList = Array.isArray(value);
  const chosen = textOf(args[choice.argument]) ?? (isList ? choice.forList : undefined) ?? mediaType;
  if (isList === (chosen === choice.forList)) return chosen;
  throw invalidField(choice.argument, `${chosen} takes ${isList ? "an object" : "a list of operations"} as the body.`);
}

function bodyValue({ from, required }: BodyPlan, args: Record<string, unknown>): unknown {
  if (typeof from === "string") return Object.hasOwn(args, from) ? args[from] : undefined;
  const given = from.filter(({ argument }) => Object.hasOwn(args, argument));
  if (given.length === 0 && !required) return undefined;
  const missing = from.find((field) => field.required && !given.includes(field));
  if (missing) throw invalidField(missing.argument, "is required whenever a field of the body is given.");
  return Object.fromEntries(given.map(({ name, argument }) => [name, args[argument]]));
}

function fieldsOf({ parts = {}, otherParts }: BodyPlan, form: unknown): Field[] {
  return Object.entries(nodeOf(form))
    .filter(([, value]) => value !== null)
    .map(([name, value]) => ({ ...(Object.hasOwn(parts, name) ? parts[name] : otherParts), name, value }));
}

/** Unless the document gives a style, an object is JSON and a list repeats its name. */
function formPairs({ name, value, spelling, mediaType = "" }: Field): string[][] {
  const style = isRecord(value) || encodingOf(mediaType) === "json" ? "json" : "form";
  return toPairs(name, value, spelling ?? { style, explode: true }, percentEncode);
}

function partsOf({ name, value, spelling, file, mediaType }: Field): Part[] {
  if (file) {
    return [value].flat().map((one) => {
      const { filename = name, content, mediaType: stated } = decodeFile(name, one);
      return { name, filename, content, mediaType: stated ?? mediaType ?? "application/octet-stream" };
    });
  }
  if (spelling) return toPairs(name, value, spelling, verbatim).map(([key, content]) => ({ name: key, content }));
  if (encodingOf(mediaType ?? "") === "json") return [{ name, mediaType, content: toText(value) }];
  return [value].flat().map((one) => ({
    name,
    mediaType: mediaType ?? (isRecord(one) ? "application/json" : undefined),
    content: toText(one),
  }));
}

/** Written here because FormData cannot give a part a type without making it a file. */
function multipart(parts: Part[]): Content {
  const boundary = `uip-${crypto.randomUUID()}`;
  const quote = (text: string): string => `"${text.replace(/["\\\r\n]/g, percentEncode)}"`;
  const chunks = parts.flatMap(({ name, filename, mediaType, content }) => [
    `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`,
    filename === undefined ? "" : `; filename=${quote(filename)}`,
    mediaType === undefined ? "" : `\r\nContent-Type: ${mediaType}`,
    "\r\n\r\n",
    content,
    "\r\n",
  ]);
  const bytes = [...chunks, `--${boundary}--\r\n`].map((chunk) =>
    typeof chunk === "string" ? Buffer.from(chunk) : chunk,
  );
  return { mediaType: `multipart/form-data; boundary=${boundary}`, content: Buffer.concat(bytes) };
}

function decodeFile(argument: string, value: unknown): Omit<Part, "name"> {
  const text = toText(value);
  const [prefix = "", header = ""] = /^data:([^,]*);base64,/.exec(text) ?? [];
  const [mediaType = "", ...parameters] = header.split(";");
  try {
    const filename = new URLSearchParams(parameters.join("&").replaceAll("+", "%2B")).get("name") ?? undefined;
    const content = Uint8Array.fromBase64(text.slice(prefix.length));
    return { filename, mediaType: isConcrete(mediaType) ? mediaType : undefined, content };
  } catch {
    throw invalidField(argument, "must be base64, or data:<type>;name=<name>;base64,<bytes>.");
  }
}

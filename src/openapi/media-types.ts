import type { BodyPlan } from "./plan.ts";

const textTypes =
  /^text\/|[/+-](xml|yaml|toml|csv|text|ndjson|jsonl|jsonlines|graphql|sql|sparql-(query|update)|javascript|jwt)$/;

/** A media type without its parameters, in lower case. */
export function baseMediaType(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

/** How content of this type is written; undefined for the multipart types that are not forms. */
export function encodingOf(mediaType: string): BodyPlan["encoding"] | undefined {
  const base = baseMediaType(mediaType);
  if (/[/+](x-)?json$|\/x-amz-json-[\d.]+$/.test(base)) return "json";
  if (base === "application/x-www-form-urlencoded") return "form";
  if (base.startsWith("multipart/")) return base === "multipart/form-data" ? "multipart" : undefined;
  return textTypes.test(base) ? "text" : "binary";
}

/** Whether it can be a Content-Type: it is not a range, and has nothing that would break the header. */
export function isConcrete(mediaType: string): boolean {
  return /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/.test(mediaType);
}

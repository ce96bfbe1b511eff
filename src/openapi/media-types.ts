import type { BodyPlan } from "./plan.ts";

/** A media type without its parameters, in lower case. */
export function baseMediaType(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

/** How content of this type is written; undefined for the multipart types that are not forms. */
export function encodingOf(mediaType: string): BodyPlan["encoding"] | undefined {
  const base = baseMediaType(mediaType);
  if (/[/+]json$/.test(base)) return "json";
  if (base === "application/x-www-form-urlencoded") return "form";
  if (base.startsWith("multipart/")) return base === "multipart/form-data" ? "multipart" : undefined;
  return /^text\/|[/+-](xml|yaml|ndjson|jsonl|graphql|sql|javascript|jwt)$/.test(base) ? "text" : "binary";
}

/** Whether it can be a Content-Type: it is not a range, and has nothing that would break the header. */
export function isConcrete(mediaType: string): boolean {
  return /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/.test(mediaType);
}

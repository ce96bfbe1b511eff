import type { BodyPlan } from "./plan.ts";

/** A media type without its parameters, in lower case. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

/** How content of this type is written; undefined for the multipart types that are not forms. */
export function encodingOf(mediaType: string): BodyPlan["encoding"] | undefined {
  const essence = essenceOf(mediaType);
  if (/[/+]json$/.test(essence)) return "json";
  if (essence === "application/x-www-form-urlencoded") return "form";
  if (essence.startsWith("multipart/")) return essence === "multipart/form-data" ? "multipart" : undefined;
  return /^text\/|[/+-](xml|yaml|ndjson|jsonl|graphql|sql|javascript|jwt)$/.test(essence) ? "text" : "binary";
}

/** Whether it can be a Content-Type: it is not a range, and has nothing that would break the header. */
export function isConcrete(mediaType: string): boolean {
  return /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/.test(mediaType);
}

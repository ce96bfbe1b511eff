import { isRecord } from "../formats/json.ts";
import { maskSecrets } from "./secrets.ts";

/** What an A2A agent says about itself. */
export type Card = Record<string, unknown>;

/** The card with the secrets in its endpoints' URLs masked. */
export function maskCard(card: Card): Card {
  const masked = (holder: unknown): unknown =>
    isRecord(holder) && typeof holder.url === "string"
      ? { ...holder, url: maskSecrets({ uri: holder.url }).uri }
      : holder;
  const result = { ...(masked(card) as Card) };
  for (const field of ["supportedInterfaces", "additionalInterfaces"]) {
    if (Array.isArray(card[field])) result[field] = card[field].map(masked);
  }
  return result;
}

import type { Route } from "../../api/route.ts";
import { readCapped } from "../../net/capped.ts";
import { Failure } from "../../system/failure.ts";
import type { Hub } from "../hub.ts";
import { settings } from "../registry/settings.ts";

const maxPayloadBytes = 8 * 2 ** 20;

export async function readJsonBody(hub: Hub, request: Request, { access }: Route): Promise<unknown> {
  // Those who register servers may send a whole OpenAPI document, which grows when it is escaped into a string.
  const limit = access === "editor" ? maxPayloadBytes + 2 * (await settings(hub)).maxDocumentBytes : maxPayloadBytes;
  const bytes = await readCapped(request, limit, "The request");
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new Failure("invalid_argument", "The request's body is not JSON.");
  }
}

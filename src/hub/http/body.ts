import type { Route } from "../../api/route.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { nestsDeeperThan } from "../../mcp/json-scan.ts";
import { readCapped } from "../../net/capped.ts";
import { settings } from "../store/settings.ts";
import type { Store } from "../store/store.ts";

const maxPayloadBytes = 8 * 2 ** 20;

/** The fields in which the wire holds JSON in a string. */
const holdsJson = /(?:Schema|Json|^InputArguments|^metadata)$/;

export async function readJsonBody(store: Store, request: Request, { access }: Route): Promise<unknown> {
  const { maxDocumentBytes, maxNesting } = await settings(store);
  // Those who register servers may send a whole OpenAPI document, which grows when it is escaped into a string.
  const limit = access === "editor" ? maxPayloadBytes + 2 * maxDocumentBytes : maxPayloadBytes;
  const text = new TextDecoder().decode(await readCapped(request, limit, "The request"));
  const refuseDeep = (json: string, what: string): void => {
    if (!nestsDeeperThan(json, maxNesting)) return;
    throw new Failure("too_large", `${what} is nested deeper than the limit of ${maxNesting} levels.`, {
      instructions: "Flatten it, or have an admin raise it: uip hub config set maxNesting <number>",
    });
  };
  try {
    refuseDeep(text, "The request");
    return JSON.parse(text, (field, value: unknown) => {
      if (typeof value === "string" && holdsJson.test(field)) refuseDeep(value, field);
      return value;
    });
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("invalid_argument", "The request's body is not JSON.");
  }
}

import { platformRoutes } from "../../api/routes/platform.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { Client } from "../client.ts";

/** `field` is where the user wrote the names. */
export async function refuseUnknownTools(
  client: Client,
  service: string,
  names: string[],
  field: string,
): Promise<void> {
  const known = (await client.send(platformRoutes.tools, { params: { service } })).map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw invalidField(
    field,
    `${service} has no tool '${unknown}'.${didYouMean(unknown, known)}`,
    `Names are case-sensitive. See 'uip agenthub platform-tools list --service ${service}'.`,
  );
}

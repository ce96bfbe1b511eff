import {
  droppedReferences,
  referencedAsset,
  referencedAssets,
  refuseEmbeddedReferences,
} from "../../api/asset-references.ts";
import { type ConnectionTargetKind, connectionTargets } from "../../api/routes/connections.ts";
import { platformRoutes } from "../../api/routes/platform.ts";
import { droppedSecrets, maskSecrets, restoreSecrets, secretsIn } from "../../api/secrets.ts";
import { Failure, hasCode, invalidField } from "../../diagnostics/failure.ts";
import { mask } from "../../diagnostics/scrub.ts";
import { didYouMean } from "../../diagnostics/spelling.ts";
import type { Client } from "../client.ts";
import type { Settings } from "./dialect.ts";
import type { InFolder } from "./read.ts";

// Checks made before a write to a server, process or agent, mostly so that no secret is lost or sent elsewhere. A hub
// repeats many of them, but a UiPath tenant does not, and a dry run reaches neither.

export interface Change {
  /** What is stored, as it reads back: with masks. */
  before: Settings;
  /** What the user gave. */
  given: Settings;
  /** What will be stored. */
  after: Settings;
}

/** Checks settings before they are sent. Each `****` must stand for a secret in `before`. */
export function settingsToSend<Given extends Settings>(settings: Given, before?: Settings): Given {
  refuseEmbeddedReferences(settings);
  if (settings.connectionId && settings.clearConnectionId) {
    throw new Failure("invalid_argument", "A connection cannot be both set and cleared.", {
      reason: "ConflictingInput",
      instructions: "Give only one of the two.",
    });
  }
  return restoreSecrets(settings, before);
}

/** Refuses a move to another origin that would take along credentials which were not given again. */
export function refuseCarriedCredentials({ given, after }: Change, connectionId: string | undefined): void {
  const headers = { headers: after.headers };
  const secrets = secretsIn(headers).filter(({ value }) => !given.headers || value === mask);
  const names = [...secrets.map(({ place }) => place), ...(given.headers ? [] : referencedAssets(headers))];
  if (names.length > 0) {
    throw invalidField(
      "headers",
      `a move to another origin does not take its secrets (${names.join(", ")}) along.`,
      "Give the headers again for the new origin, with their real values or asset references.",
    );
  }
  if (connectionId && !given.connectionId && !given.clearConnectionId) {
    throw invalidField(
      "connectionId",
      "a move to another origin does not take its connection along.",
      "Give a connection for the new origin with --connection-id, or remove it with --clear-connection.",
    );
  }
}

/** Refuses a move to another origin while users have their own connections to the old one. */
export async function refuseCarriedUserConnections(
  { client, folderKey }: InFolder,
  kind: ConnectionTargetKind,
  slug: string,
): Promise<void> {
  const { routes, userConnections } = connectionTargets[kind];
  // A tenant that has this feature turned off answers 404.
  const users = await client
    .send(routes.list, { folderKey, params: { slug } })
    .catch((error) => (hasCode(error, "not_found") ? [] : Promise.reject(error)));
  if (users.length === 0) return;
  throw new Failure("invalid_argument", "A move to another origin does not take users' own connections along.", {
    instructions: `Remove them first with 'uip agenthub ${userConnections} delete'.`,
  });
}

/** Names the stored secrets and asset references that a change would delete. */
export function secretsLostBy({ before, after }: Omit<Change, "given">): string[] {
  return [...droppedSecrets(before, after).map(({ place }) => place), ...droppedReferences(before, after)];
}

/** The headers and variables that a change would delete and that are no secrets, each as it is typed. */
export function plainValuesLostBy({ before, after }: Omit<Change, "given">): string[] {
  return (["headers", "environmentVariables"] as const).flatMap((field) => {
    const fold = (name: string): string => (field === "headers" ? name.toLowerCase() : name);
    const kept = Object.keys(after[field] ?? {}).map(fold);
    return Object.entries(maskSecrets(before)[field] ?? {})
      .filter(([name, value]) => !kept.includes(fold(name)) && value !== mask && !referencedAsset(value))
      .map(([name, value]) => `${name}=${value}`);
  });
}

/** Refuses tool names that a platform service lacks. `field` is where the user wrote them. */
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

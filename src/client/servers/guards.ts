import { referencedAssets, refuseEmbeddedReferences } from "../../api/asset-references.ts";
import { connectionTargets, type TargetKind } from "../../api/routes/connections.ts";
import { droppedSecrets, mask, restoreSecrets, secretsIn } from "../../api/secrets.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Settings } from "./dialect.ts";
import type { InFolder } from "./read.ts";

// What keeps a write to a server, process or agent from losing or misdirecting a secret. A hub checks much of it
// again, but a UiPath tenant does not, and neither sees a dry run.

export interface Change {
  /** What is stored, as it reads back: with masks. */
  before: Settings;
  /** What the user gave. */
  given: Settings;
  /** What will be stored. */
  after: Settings;
}

const maxAttempts = 30;

/** The settings to send. Each `****` in them has a stored secret behind it. */
export function sendable<Given extends Settings>(settings: Given, before?: Settings): Given {
  refuseEmbeddedReferences(settings);
  if (settings.connectionId && settings.clearConnectionId) {
    throw new Failure("invalid_argument", "A connection cannot be both set and cleared.", {
      reason: "ConflictingInput",
      instructions: "Give only one of the two.",
    });
  }
  return restoreSecrets(settings, before);
}

/** For a change that moves to another origin: refuses it if credentials would go along without being given again. */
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

/** The same for users' own connections. */
export async function refuseCarriedUserConnections(
  { client, folderKey }: InFolder,
  kind: TargetKind,
  slug: string,
): Promise<void> {
  const { routes, userConnections } = connectionTargets[kind];
  // They sit behind a switch, and a tenant that has it off answers 404.
  const users = await client
    .send(routes.list, { folderKey, params: { slug } })
    .catch((error) => (error instanceof Failure && error.code === "not_found" ? [] : Promise.reject(error)));
  if (users.length === 0) return;
  throw new Failure("invalid_argument", "A move to another origin does not take users' own connections along.", {
    instructions: `Remove them first with 'uip agenthub ${userConnections} delete'.`,
  });
}

/** Where the secrets are that a change loses for good. */
export function secretsLostBy({ before, after }: Omit<Change, "given">): string[] {
  return droppedSecrets(before, after).map(({ place }) => place);
}

/** Runs a read, merge and write again for as long as someone else's write gets in between. */
export async function untilFresh<Result>(run: (attempt: number) => Promise<Result>): Promise<Result> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await run(attempts);
    } catch (error) {
      if (!(error instanceof Failure && error.code === "stale") || attempts === maxAttempts) throw error;
      await Bun.sleep(Math.random() * 20 * attempts);
    }
  }
}

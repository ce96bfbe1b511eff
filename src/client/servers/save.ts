import * as v from "valibot";
import { slugFor, validate } from "../../api/schema.ts";
import { maskSecrets, movesOrigin } from "../../api/secrets.ts";
import { hubOnlyFields, type Server } from "../../api/server.ts";
import { typeOf } from "../../api/server-types/index.ts";
import { nest, type Payload, type ServerType } from "../../api/server-types/server-type.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { withoutNulls } from "../../formats/json.ts";
import { type Change, refuseCarriedCredentials, refuseCarriedUserConnections, settingsToSend } from "./checks.ts";
import { fromWire, refuseUnsupportedOnTenant, type Settings, toWire } from "./dialect.ts";
import { type InFolder, listTools, readServer, sameName } from "./read.ts";
import { mapReply, prepareWrite, type Update, type Write } from "./write.ts";

export function prepareCreate(folder: InFolder, type: ServerType, given: Settings): Write<Server> {
  const { client, folderKey } = folder;
  refuseUnsupportedOnTenant(client, given, hubOnlyOf(type));
  if (type.needsEither?.every((field) => given[field] === undefined)) {
    const [one, other] = type.needsEither;
    throw invalidField(one, `is required, or else ${other}.`);
  }
  const slug = slugFor(String(given.name), given.slug as string | undefined);
  const { body, shown } = bodyOf(folder, type, settingsToSend({ name: given.name, slug, ...given }));
  return mapReply(prepareWrite(client, type.create, { folderKey, body }, shown), savedServer(folder, slug));
}

/** `merge` changes only what is given. `replace` also clears what is not, except the type's `kept` fields. */
export async function prepareUpdate(
  folder: InFolder,
  server: Server,
  mode: "merge" | "replace",
  { slug: givenSlug, ...given }: Settings,
): Promise<Update<Server>> {
  const { client, folderKey } = folder;
  const { slug, etag, name, description, version, isActive } = server;
  const type = typeOf(server);
  if (typeof givenSlug === "string" && !sameName(givenSlug, slug)) {
    throw invalidField("slug", "cannot change.", "Leave it out.");
  }
  refuseUnsupportedOnTenant(client, given, hubOnlyOf(type));

  const before = await settingsOf(folder, server);
  const kept = withoutNulls(Object.fromEntries((type.kept ?? []).map((field) => [field, before[field]])));
  const after: Settings =
    mode === "merge"
      ? { ...withoutNulls({ name, description, version, isActive }), ...type.merge(before, given) }
      : { ...kept, ...given };
  // An inline document replaces the stored URL.
  if (given.swaggerContent !== undefined) delete after.swaggerUrl;
  const change = { before, given, after };
  await refuseUnsafeMove(folder, server, change);

  // Omit `kept` fields that were not given, so that a hub can tell which ones the user gave again.
  const needed = Object.entries(after).filter(([field]) => field in given || !(field in kept));
  const { body, shown } = bodyOf(
    folder,
    type,
    settingsToSend(Object.fromEntries(needed), { ...before, guardrails: server.guardrails }),
  );
  const write = prepareWrite(client, type.update, { folderKey, params: { slug }, body, ifMatch: etag }, shown);
  return { ...mapReply(write, savedServer(folder, slug)), change };
}

/** The type's own fields, as a payload would give them to leave the server as it is. */
export async function settingsOf(folder: InFolder, server: Server): Promise<Settings> {
  const type = typeOf(server);
  const read = withoutNulls(fromWire(folder.client, type.fromServer(server)));
  const settings: Settings = validate(v.partial(v.object(type.fields)), read);
  if (type.tools !== "selected" || (settings.selectedToolNames && !settings.useAllTools)) return settings;
  // A tenant's record lacks the selection, and it is empty under `useAllTools`. The stored tools give it.
  return { ...settings, selectedToolNames: (await listTools(folder, server.slug)).map(({ name }) => name) };
}

async function refuseUnsafeMove(folder: InFolder, server: Server, change: Change): Promise<void> {
  // A new document may name another origin. A hub checks that itself, and a tenant does not.
  const mayMove = folder.client.target !== "hub" && change.given.swaggerContent !== undefined;
  if (!mayMove && !movesOrigin(change.before, change.after)) return;
  refuseCarriedCredentials(change, server.connectionId);
  if ("connectionId" in typeOf(server).fields) {
    await refuseCarriedUserConnections(folder, "servers", server.slug);
  }
}

function bodyOf(
  { client, folderKey }: InFolder,
  type: ServerType,
  settings: Settings,
): { body: Payload; shown: Payload } {
  const placed = "folderKey" in type.fields ? { folderKey, ...settings } : settings;
  const shown = maskSecrets(placed);
  if (typeof shown.swaggerContent === "string")
    shown.swaggerContent = `<${Buffer.byteLength(shown.swaggerContent)} bytes>`;
  return { body: nest(type, toWire(client, placed)), shown: nest(type, toWire(client, shown)) };
}

/** A tenant may answer a write with nothing. */
function savedServer(folder: InFolder, slug: string): (reply: Server | undefined) => Promise<Server> {
  return async (reply) => (reply?.slug ? withoutNulls(reply) : readServer(folder, slug));
}

function hubOnlyOf(type: ServerType): string[] {
  return [...hubOnlyFields, ...(type.hubOnly ?? [])];
}

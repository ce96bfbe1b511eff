import { referencedAssets } from "../../api/asset-references.ts";
import type { PackageReference } from "../../api/package.ts";
import { slugFor, validate } from "../../api/schema.ts";
import type { SettingsWithSecrets } from "../../api/secrets.ts";
import type { CommonFields } from "../../api/server.ts";
import { serverTypes } from "../../api/server-types/index.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { signInRequired } from "../../mcp/transports/remote.ts";
import { removeWorkDirectories } from "../folders/work-directories.ts";
import { findPackage } from "../packages/records.ts";
import { saveCatalog } from "../registry/catalogs.ts";
import { refuseTakenSlug } from "../registry/registrations.ts";
import type { StoredServer } from "../registry/servers.ts";
import { saveServer } from "../servers/save.ts";
import { type SetupContext, sensitiveValues, storeSecrets } from "./secrets.ts";
import { tryServer } from "./trial.ts";

interface Addition {
  type: "command" | "remote";
  server: Payload;
  secrets?: string[];
}

type Given = CommonFields & SettingsWithSecrets & Payload & { package?: PackageReference };

/** Saves a server with its tools once it has started. If it does not start, nothing is left. */
export async function addServer(
  context: SetupContext,
  addition: Addition,
): Promise<{ server: StoredServer; warnings?: string[] }> {
  const { hub, caller, folder, signal } = context;
  const type = serverTypes[addition.type];
  if (type.executes) caller.require("chooseExecutables");
  const given = validate(type.create.body, addition.server) as Given;
  const slug = slugFor(given.name, given.slug);
  await refuseTakenSlug(hub.store.db, "servers", folder.id, slug);
  const used = given.package && (await findPackage(hub.store.db, given.package.integrity));
  const secrets = [...(addition.secrets ?? []), ...(used ? sensitiveValues(used.manifest, given.userConfig) : [])];

  await using undo = new AsyncDisposableStack();
  const id = crypto.randomUUID();
  undo.defer(() => removeWorkDirectories(hub, id));
  const payload = await storeSecrets(context, slug, given, secrets, undo);
  const { isolation = "user" } = payload;
  const candidate = { id, folderKey: folder.id, slug, isolation, type: addition.type, fields: payload };
  const listed = await tryServer(hub, caller, candidate, signal).catch((error) => {
    // Save a server that asks for a sign-in, since a connection is attached to a stored server. But if a key was given,
    // the key is wrong.
    const wantsSignIn = error instanceof Failure && error.details.reason === signInRequired;
    if (!wantsSignIn || referencedAssets(payload).length > 0) throw error;
    return undefined;
  });
  signal.throwIfAborted();
  const saved = await saveServer(hub, {
    caller,
    folderKey: folder.id,
    type,
    payload,
    tried: { id, tools: listed?.tools },
  });
  undo.move();
  if (listed) {
    await saveCatalog(hub.store, saved.server, caller.userId, listed.catalog);
    return saved;
  }
  const signIn = `uip is connections create uipath-uipath-mcp --mcp ${slug} --folder-key ${folder.id}`;
  return { ...saved, warnings: [...(saved.warnings ?? []), `It asks for a sign-in before it lists tools: ${signIn}`] };
}

import type { ConsentRequest } from "../../api/routes/consent.ts";
import type { Caller } from "../access/caller.ts";
import { describeScope, type McpAddress, scopeOf } from "../access/scope.ts";
import { findFolder, foldersOf, rowsIn } from "../folders/folders.ts";
import { findServer, mcpUrlOf } from "../registry/servers.ts";
import { toolsetBySlug } from "../registry/toolsets.ts";
import { belowTenant, configuration } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import { OAuthRequestError } from "./errors.ts";
import { isLocalhost } from "./redirects.ts";

// OAuth's resources, which are the hub's MCP URLs.

type Resource = ConsentRequest["choices"][number];

/** `path` is below the public URL. */
export function addressAt(store: Store, path: string): McpAddress | undefined {
  const [, folderKey, slug] =
    /^\/agenthub_\/mcp\/([\w-]+)(?:\/([\w-]+))?\/?$/i.exec(belowTenant(store, path) ?? "") ?? [];
  return folderKey ? { folderKey: folderKey.toLowerCase(), slug } : undefined;
}

/** What a client's `resource` names. Undefined if it names only the hub, as some clients' does, or is left out. */
export async function addressOfResource(store: Store, resource: string | undefined): Promise<McpAddress | undefined> {
  if (resource === undefined) return undefined;
  const { publicUrl, root } = await configuration(store);
  const url = URL.parse(resource);
  if (url && !url.hash && isOwnOrigin(url, publicUrl)) {
    const prefix = root.slice(publicUrl.origin.length);
    if (["", prefix].includes(url.pathname.replace(/\/$/, ""))) return undefined;
    const address = url.pathname.startsWith(prefix) && addressAt(store, url.pathname.slice(prefix.length));
    if (address) return address;
  }
  throw new OAuthRequestError("invalid_target", `The resource is not an MCP URL of this hub, which is at ${root}.`);
}

/** A hub on loopback is the same hub under each of loopback's names. */
export function isOwnOrigin(url: URL, publicUrl: URL): boolean {
  const isSameHost = url.hostname === publicUrl.hostname || (isLocalhost(url) && isLocalhost(publicUrl));
  return isSameHost && url.protocol === publicUrl.protocol && url.port === publicUrl.port;
}

/** Throws a Failure unless something is served there that the caller may use. */
export async function findResource(store: Store, caller: Caller, { folderKey, slug }: McpAddress): Promise<Resource> {
  caller.requireIn("use", folderKey);
  const { path } = await findFolder(store, "id", folderKey);
  const server =
    slug === undefined
      ? undefined
      : ((await toolsetBySlug(store, folderKey, slug)) ?? (await findServer(store, folderKey, slug)));
  return toResource((await configuration(store)).baseUrl, folderKey, path, server);
}

export async function resourcesOf(store: Store, caller: Caller): Promise<Resource[]> {
  const { baseUrl } = await configuration(store);
  const folders = await foldersOf(store, caller);
  const rows = [...(await rowsIn(store.db, "servers", folders)), ...(await rowsIn(store.db, "toolsets", folders))];
  const served = Map.groupBy(rows, (row) => row.folder_key);
  return folders.flatMap(({ id, path }) => {
    const own = served.get(id)?.map((one) => toResource(baseUrl, id, path, one));
    return own ? [...own, toResource(baseUrl, id, path)] : [];
  });
}

function toResource(baseUrl: string, folderKey: string, path: string, server?: { slug: string }): Resource {
  const scope = scopeOf({ folderKey, slug: server?.slug });
  return {
    scope,
    title: describeScope(scope, path),
    url: mcpUrlOf(baseUrl, { folderKey, slug: server?.slug }),
  };
}

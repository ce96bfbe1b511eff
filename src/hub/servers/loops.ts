import { Failure } from "../../diagnostics/failure.ts";
import type { McpAddress } from "../access/scope.ts";
import { toolsetBySlug } from "../registry/toolsets.ts";
import type { Store } from "../store/store.ts";
import { foldName } from "../store/tables.ts";

/**
 * Throws a Failure if a remote server's URL leads back to it through this hub. It would list its own tools again under
 * ever longer names. A toolset counts as its whole folder, since its choice can change.
 */
export async function refuseLoop(store: Store, own: McpAddress, uri: string): Promise<void> {
  const reached = new Set([uri]);
  for (const url of reached) {
    // The host does not count: a hub has many names, and a folder's key is unique.
    const [, folderKey, slug] = /\/agenthub_\/mcp\/([\w-]+)(?:\/([\w-]+))?\/?(?:[?#]|$)/.exec(url.toLowerCase()) ?? [];
    if (!folderKey) continue;
    const only = slug && !(await toolsetBySlug(store, folderKey, slug)) ? slug : undefined;
    if (folderKey === own.folderKey && (!only || only === foldName(own.slug ?? ""))) {
      throw new Failure("invalid_argument", "The server's URL leads back to it through this hub, which is a loop.", {
        instructions: "A folder's URL and its toolsets already serve its servers. Give the URL of another server.",
      });
    }
    const remotes = store.db.selectFrom("servers").where("folder_key", "=", folderKey).where("type", "=", "remote");
    for (const row of await (only ? remotes.where("slug_key", "=", only) : remotes).select(["id", "sealed"]).execute())
      reached.add((await store.unseal<{ uri: string }>("servers", row)).uri);
  }
}

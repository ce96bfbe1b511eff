// A token with a scope is good for one URL. The scope names the URL and not what is served there, so one form covers
// a server, a toolset and a whole folder. It is also the token's OAuth scope.

/** What an MCP URL names. A folder's own URL has no slug. */
export interface McpAddress {
  folderKey: string;
  slug?: string;
}

/** Where a token is being used, if a scoped one could be good there. */
export type Audience = McpAddress | "metrics";

/** `metrics`, `mcp:<folder key>` or `mcp:<folder key>/<slug>`. */
export function scopeOf(audience: Audience): string {
  if (audience === "metrics") return audience;
  const { folderKey, slug } = audience;
  return (slug === undefined ? `mcp:${folderKey}` : `mcp:${folderKey}/${slug}`).toLowerCase();
}

export function addressInScope(scope: string): McpAddress | undefined {
  const [, folderKey, slug] = /^mcp:([\w-]+)(?:\/([\w-]+))?$/.exec(scope.toLowerCase()) ?? [];
  return folderKey ? { folderKey, slug } : undefined;
}

/** For people. `folderPath` is that of the scope's folder, if it still exists. */
export function describeScope(scope: string, folderPath = "a deleted folder"): string {
  const address = addressInScope(scope);
  return address ? `${address.slug ?? "every server"} in ${folderPath}` : "/metrics";
}

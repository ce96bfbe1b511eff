/** What a server's `WWW-Authenticate` header asks for (RFC 6750 and RFC 9728). */
interface Challenge {
  /** Whether the token is good, but not for this request. */
  lacksScope: boolean;
  scope?: string;
  resourceMetadata?: string;
}

export const maxScopeLength = 4000;

export function challengeOf(headers: Headers): Challenge {
  // Each match takes a whole quoted value, so `scope=` inside an error's description is not read as a parameter.
  const found = (headers.get("www-authenticate") ?? "").matchAll(
    /(?:^|[ ,])([\w-]+) *= *(?:"((?:[^"\\]|\\.)*)"|([^ ,]+))/g,
  );
  const parameters = new Map(
    [...found].reverse().map(([, name = "", quoted, bare]) => [name.toLowerCase(), quoted || bare]),
  );
  return {
    lacksScope: parameters.get("error") === "insufficient_scope",
    scope: joinScopes(parameters.get("scope")),
    resourceMetadata: parameters.get("resource_metadata"),
  };
}

export function splitScopes(scope: string | undefined): string[] {
  return scope?.split(" ").filter(Boolean) ?? [];
}

/** The union, in order of first mention. Undefined if it is empty. */
export function joinScopes(...scopes: (string | undefined)[]): string | undefined {
  return [...new Set(scopes.flatMap(splitScopes))].join(" ") || undefined;
}

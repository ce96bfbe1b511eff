import { joinScopes, maxScopeLength, splitScopes } from "../../oauth/scopes.ts";
import { type Store, system } from "../store/store.ts";
import { findConnection, type StoredConnection, writeConnection } from "./records.ts";

/** Saves the scopes that the server refused a request for, so that the next sign-in asks for them. Returns the cause in words. */
export async function noteMissingScope(
  store: Store,
  { id, guard }: StoredConnection,
  scope: string | undefined,
): Promise<string> {
  const asked = splitScopes(guard.scope);
  const missing = joinScopes(...splitScopes(scope).filter((one) => !asked.includes(one)));
  if (!scope) return "The server wants a scope that it lacks, and does not say which: give it with --scope.";
  if (!missing) return `It asked for the scope '${scope.slice(0, 300)}', but the account or client was not granted it.`;

  const widened = ({ neededScope }: StoredConnection): string | undefined => {
    const union = joinScopes(neededScope, missing) ?? "";
    return union !== neededScope && union.length <= maxScopeLength ? union : undefined;
  };
  // A caller who repeats the request must not cost a write each time.
  if (widened(await findConnection(store, id))) {
    await store.write(system, async (transaction) => {
      const current = await findConnection(store, id, transaction.db);
      await writeConnection(transaction, { ...current, neededScope: widened(current) ?? current.neededScope });
    });
  }
  return `The server wants the scope '${missing.slice(0, 300)}' for this, which the next sign-in will ask for.`;
}

import type { RouteInput } from "../../api/route.ts";
import { type Dependent, describeDependent, type Removal, type removalRoutes } from "../../api/routes/removals.ts";
import type { Invocation } from "../../cli/command.ts";
import { requireYes } from "../../cli/confirm.ts";
import type { Client } from "../../client/client.ts";
import { type Change, plainValuesLostBy, secretsLostBy } from "../../client/servers/checks.ts";
import { hasCode } from "../../diagnostics/failure.ts";

type RemovalRoute = (typeof removalRoutes)[keyof typeof removalRoutes];

/** A longer list is cut in the message, and whole in the error's `Data`. */
const maxListed = 20;

/** What else a removal would remove or break. Undefined if nothing, and on a tenant, which cannot say. */
export async function sideEffectsOf<R extends RemovalRoute>(
  client: Client,
  route: R,
  input: RouteInput<R>,
): Promise<Removal | undefined> {
  if (client.target !== "hub") return undefined;

  const preview = client.send(route, input) as Promise<Removal>;
  // The removal itself reports what does not exist.
  const removal = await preview.catch((error) => (hasCode(error, "not_found") ? undefined : Promise.reject(error)));
  return removal && removal.removes.length + removal.breaks.length > 0 ? removal : undefined;
}

/** Requires `--yes`, and lists the side effects either way. `action` is such as "deletes the user 'ana'". */
export function confirmRemoval(
  { args, log }: Invocation<{ yes?: boolean }>,
  action: string,
  sideEffects: Removal | undefined,
): void {
  const { removes = [], breaks = [], signsOutCaller } = sideEffects ?? {};
  const consequence = [
    action,
    removes.length > 0 && `also removes ${listed(removes)}`,
    breaks.length > 0 && `breaks ${listed(breaks)}`,
    signsOutCaller && "signs you out",
  ]
    .filter(Boolean)
    .join("; ");
  requireYes(args, consequence, sideEffects);
  if (sideEffects) log.warn(`This ${consequence}.`);
}

/** Lists what an update would drop. Only secrets and asset references need `--yes`: the rest is shown whole. */
export function confirmDrops({ args, log }: Invocation<{ yes?: boolean }>, change: Omit<Change, "given">): void {
  const [secrets, plain] = [secretsLostBy(change), plainValuesLostBy(change)];
  const dropped = [...secrets, ...plain].join(", ");
  if (secrets.length > 0)
    requireYes(args, `drops ${dropped}; give each again to keep it, with **** for a stored secret`);
  if (dropped) log.warn(`This drops ${dropped}.`);
}

function listed(dependents: Dependent[]): string {
  const shown = dependents.slice(0, maxListed).map(describeDependent).join(", ");
  return dependents.length > maxListed ? `${shown} and ${dependents.length - maxListed} more` : shown;
}

import type { packageRoutes } from "../../../api/routes/packages.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { bundleLimits } from "../../../packages/limits.ts";
import { hostPlatform, platformName } from "../../../packages/platform.ts";
import { InFlight } from "../../access/in-flight.ts";
import { fetchFromNpm, receiveBundle } from "../../packages/receive.ts";
import { endLease, listPackages } from "../../packages/records.ts";
import { findServer } from "../../registry/servers.ts";
import { addServer } from "../../setup/add.ts";
import { upgradeServer } from "../../setup/upgrade.ts";
import type { Handlers } from "./handler.ts";
import { toSavedServer } from "./server-writes.ts";

export const packages: Handlers<typeof packageRoutes> = {
  list: async ({ store }) => ({ platform: platformName(hostPlatform()), items: await listPackages(store) }),

  async upload({ hub, caller, request, query }) {
    const inFlight = hub.service(InFlight);
    using hold = inFlight.hold(caller);
    const rules = { sender: caller, hold, maxBytes: bundleLimits.bytes, what: "The bundle" };
    const read = (write: (bytes: Uint8Array) => Promise<void>): Promise<void> => inFlight.pipe(request, rules, write);
    return await receiveBundle(hub, caller, read, query, cancellationOf(request));
  },

  download: ({ hub, caller, request, body }) => fetchFromNpm(hub, caller, body, cancellationOf(request)),

  release: ({ store, caller, params }) => endLease(store, params.id, caller),

  async add({ hub, caller, folder, request, body }) {
    const context = { hub, caller, folder: folder(), signal: cancellationOf(request) };
    return toSavedServer(hub, caller, await addServer(context, body));
  },

  async upgrade({ hub, caller, folder, request, params, body }) {
    const context = { hub, caller, folder: folder(), signal: cancellationOf(request) };
    const stored = await findServer(hub.store, folder().id, params.slug);
    const { from, to, tools, ...saved } = await upgradeServer(context, stored, body);
    return { server: await toSavedServer(hub, caller, saved), from, to, tools };
  },
};

/** The request's own signal, with a Failure as its reason: a caller who leaves is no fault of the hub's. */
function cancellationOf({ signal }: Request): AbortSignal {
  const controller = new AbortController();
  const cancel = (): void => controller.abort(new Failure("cancelled", "Cancelled."));
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  return controller.signal;
}

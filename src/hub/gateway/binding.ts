import { Failure } from "../../diagnostics/failure.ts";
import { UpstreamFailure } from "../../mcp/failures.ts";
import { type Caller, type CallerId, requireCaller } from "../access/caller.ts";
import type { Hub } from "../hub.ts";
import type { Basis } from "../registry/health.ts";
import { currentServer, findServer, type StoredServer } from "../registry/servers.ts";
import { upstreamSpecOf } from "../servers/types/index.ts";
import type { UpstreamSpec } from "../servers/types/server-type.ts";
import type { Use } from "./health/monitor.ts";
import { basisOf } from "./health/report.ts";

/** An `UpstreamSpec`, with what the pool needs to know of it. */
export type PooledSpec = UpstreamSpec & {
  /** An upstream is replaced when this changes. */
  fingerprint: string;
  secrets: string[];
};

/** A caller and a server, both read at one revision of the configuration. */
export class Binding implements Use<StoredServer> {
  /** The same for all of one user's bindings to one server. */
  readonly owner: string;
  #spec?: Promise<PooledSpec>;
  #basis?: Promise<Basis>;

  constructor(
    private readonly hub: Hub,
    readonly caller: Caller,
    readonly server: StoredServer,
    readonly revision: number,
  ) {
    this.owner = `${server.id} ${caller.userId}`;
  }

  /** Throws a Failure unless the caller may use the server now. */
  static async find(hub: Hub, callerId: CallerId, folderKey: string, slug: string): Promise<Binding> {
    const revision = hub.store.revision();
    const caller = await requireCaller(hub.store, callerId);
    caller.requireIn("use", folderKey);
    const server = await findServer(hub.store, folderKey, slug);
    const binding = new Binding(hub, caller, server, revision);
    if (!server.isActive) throw new InactiveServer(binding);
    return binding;
  }

  get target(): StoredServer {
    return this.server;
  }

  get isCurrent(): boolean {
    return this.revision === this.hub.store.revision() && !this.caller.hasExpired;
  }

  /** Reads the caller and the server again. Throws a Failure if the caller may no longer use the server. */
  async renewed(): Promise<Binding> {
    const { store } = this.hub;
    const revision = store.revision();
    const caller = await requireCaller(store, this.caller);
    const server = await currentServer(store, this.server.id);
    if (server && this.#allows(caller, server)) return new Binding(this.hub, caller, server, revision);
    throw accessEnded();
  }

  /** `caller` is this binding's caller, with their current roles. */
  async isAllowed(caller: Caller): Promise<boolean> {
    const server = await currentServer(this.hub.store, this.server.id);
    return server !== undefined && this.#allows(caller, server);
  }

  /** How this caller reaches the server. A failure is not remembered. */
  spec(): Promise<PooledSpec> {
    // The basis is read now, while it is still that of the spec.
    this.#spec ??= Promise.all([upstreamSpecOf(this.hub, this.server, this.caller), this.basis()]).then(
      ([spec]) => toPooled(spec, this.server),
      (error) => {
        this.#spec = undefined;
        throw error;
      },
    );
    return this.#spec;
  }

  basis(): Promise<Basis> {
    this.#basis ??= basisOf(this.hub.store, this.server, this.caller.userId).catch((error) => {
      this.#basis = undefined;
      throw error;
    });
    return this.#basis;
  }

  /** Removes an upstream failure's details unless this caller may see them. */
  disclosed(failure: Failure): Failure {
    if (!(failure instanceof UpstreamFailure) || this.caller.may("seeDetails", this.server.folderKey)) return failure;
    return new Failure(failure.code, failure.summary, { instructions: "An editor of its folder can see more." });
  }

  #allows(caller: Caller, server: StoredServer): boolean {
    // A refresh may be reading the tools of a server that was already inactive.
    return (server.isActive || !this.server.isActive) && caller.may("use", server.folderKey);
  }
}

export class InactiveServer extends Failure {
  constructor(readonly binding: Binding) {
    super("conflict", `The MCP server '${binding.server.slug}' is inactive.`, {
      instructions: "An editor can activate it by updating it with isActive set to true.",
    });
  }
}

export function accessEnded(): Failure {
  return new Failure("permission_denied", "Access to this server has ended, or the server is gone.");
}

function toPooled(spec: UpstreamSpec, { restarts }: StoredServer): PooledSpec {
  const identity = spec.via === "tools" ? "" : spec.via === "child" ? spec.launch : spec.identity;
  const fingerprint = Bun.CryptoHasher.hash("sha256", JSON.stringify([identity, restarts]), "base64");
  const secrets = spec.via === "child" ? spec.launch.secrets : spec.via === "http" ? spec.secrets : [];
  return { ...spec, fingerprint, secrets: secrets ?? [] };
}

import { Failure } from "../../diagnostics/failure.ts";
import { jsonTimeoutMs } from "../../net/fetch-json.ts";
import { requestMachineTokens, requestTokens } from "../../oauth/client.ts";
import { OAuthRefusal } from "../../oauth/errors.ts";
import type { Hub, Service } from "../hub.ts";
import { fetchFor } from "../outbound/destination.ts";
import { system, type Transaction } from "../store/store.ts";
import { now } from "../store/tables.ts";
import {
  connectionEvent,
  findConnection,
  type Grant,
  isRenewable,
  type StoredConnection,
  writeConnection,
} from "./records.ts";

/** Longer than a request can take, so a lease runs out only when its holder has died. */
const leaseMs = jsonTimeoutMs + 10_000;
const pollMs = 50;

/**
 * Renews tokens one at a time, across processes and replicas. A refresh token may be good for one use, and an OAuth
 * server that sees it twice revokes the whole grant.
 */
export class Renewals implements Service {
  /** A renewal under way must be saved before the database closes. */
  readonly closesLast = true;
  readonly #underWay = new Map<string, Promise<StoredConnection>>();

  constructor(private readonly hub: Hub) {}

  /** Resolves once any process has replaced the tokens with this serial, or has found that they cannot be renewed. */
  renew(id: string, serial: string): Promise<StoredConnection> {
    const renewal = this.#underWay.get(serial) ?? this.#inTurn(id, serial).finally(() => this.#underWay.delete(serial));
    this.#underWay.set(serial, renewal);
    return renewal;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#underWay.values());
  }

  async #inTurn(id: string, serial: string): Promise<StoredConnection> {
    for (const deadline = Date.now() + leaseMs + jsonTimeoutMs; Date.now() < deadline; await Bun.sleep(pollMs)) {
      const seen = await findConnection(this.hub.store, id);
      if (seen.grant?.tokens.serial !== serial) return seen;
      const leased = isLeased(seen) ? undefined : await this.#lease(id, serial);
      if (leased?.grant) return this.#renew(leased, leased.grant);
    }
    throw new Failure("timeout", "The OAuth server is slow to renew the connection.", { instructions: "Try again." });
  }

  /** Checks again inside the transaction, since another process may have taken the lease. */
  #lease(id: string, serial: string): Promise<StoredConnection | undefined> {
    return this.hub.store.write(system, async (transaction) => {
      const connection = await findConnection(this.hub.store, id, transaction.db);
      if (connection.grant?.tokens.serial !== serial || isLeased(connection)) return undefined;
      return writeConnection(transaction, { ...connection, leaseUntil: now(leaseMs) });
    });
  }

  async #renew(leased: StoredConnection, grant: Grant): Promise<StoredConnection> {
    const { refresh } = grant.tokens;
    if (!isRenewable(leased))
      return this.#release(leased, expired("Its token ran out, and came with no way to renew it."));
    try {
      const fetch = await fetchFor(this.hub, leased.destination);
      const context = { ...leased.guard, fetch, client: grant.client };
      const tokens = refresh
        ? (await requestTokens(context, "refresh_token", { refresh_token: refresh })).tokens
        : await requestMachineTokens(context);
      return await this.#release(leased, { grant: { ...grant, tokens } });
    } catch (error) {
      if (error instanceof OAuthRefusal) return this.#release(leased, expired(error.message));
      await this.#release(leased, {});
      throw error;
    }
  }

  #release(leased: StoredConnection, outcome: Partial<StoredConnection>): Promise<StoredConnection> {
    const { store } = this.hub;
    const release = async (transaction: Transaction): Promise<StoredConnection> => {
      const connection = await findConnection(store, leased.id, transaction.db);
      // Someone has signed in again meanwhile.
      if (connection.grant?.tokens.serial !== leased.grant?.tokens.serial) return connection;
      return writeConnection(transaction, { ...connection, ...outcome, leaseUntil: undefined });
    };
    // New tokens do not raise the revision: other processes read them when their own copy is due for renewal.
    if (!outcome.state) return store.write(system, release);
    return store.change(system, connectionEvent("connection.expire", leased), release);
  }
}

function isLeased({ leaseUntil }: StoredConnection): boolean {
  return leaseUntil !== undefined && leaseUntil > now();
}

function expired(problem: string): Partial<StoredConnection> {
  return { state: "Expired", grant: undefined, problem };
}

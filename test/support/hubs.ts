import { afterAll, beforeAll, describe } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromProblem } from "../../src/api/problem.ts";
import { type Route, type RouteInput, type RouteReply, toWireRequest } from "../../src/api/route.ts";
import { privateDirectory } from "../../src/files/home.ts";
import { requireCaller } from "../../src/hub/access/caller.ts";
import { findFolder } from "../../src/hub/folders/folders.ts";
import { handleLocal, handlePublic } from "../../src/hub/http/app.ts";
import type { Hub } from "../../src/hub/hub.ts";
import { openHub } from "../../src/hub/open.ts";
import { Keyring } from "../../src/hub/store/keyring.ts";
import { hubPaths } from "../../src/hub/store/paths.ts";
import { PostgresDriver } from "../../src/hub/store/postgres.ts";
import { SqliteDriver } from "../../src/hub/store/sqlite.ts";
import { hasPostgres, Postgres } from "./postgres.ts";

export const hubKey = "a key that is long enough for tests".replaceAll(" ", "-");

/** For a test that makes a change of its own. */
export const anyChange = { action: "test.change", target: "test" } as const;

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

/** An empty database, on which any number of hubs can be opened in this process. Use it with `await using`. */
export class Site {
  readonly #home = mkdtempSync(join(tmpdir(), "uip-hub-"));
  readonly paths = hubPaths(this.#home);
  readonly #opened: { close(): Promise<void> }[] = [];

  /** With no URL, it is SQLite. */
  constructor(readonly databaseUrl?: string) {
    privateDirectory(this.paths.directory);
  }

  /** `trustMs` is how long a hub goes on without PostgreSQL. */
  driver(trustMs?: number) {
    const driver = this.databaseUrl
      ? new PostgresDriver(this.databaseUrl, quiet, trustMs)
      : new SqliteDriver(this.paths.database);
    this.#opened.push(driver);
    return driver;
  }

  /** `keys` is as `UIP_HUB_KEY`. Each hub has its own connections, as another process would. */
  async open(keys = hubKey, driver = this.driver()) {
    const keyring = new Keyring(this.paths.key, keys);
    const { hub, created } = await openHub({ log: quiet, paths: this.paths, driver, keyring });
    // Otherwise a job would be left to a detached copy of the program.
    hub.isServing = true;
    this.#opened.unshift({ close: () => hub.stopServices() });
    const shared = (await findFolder(hub.store, "path_key", "Shared")).id;
    return { hub, created, shared, send: sender(hub), as: (token: string) => sender(hub, token) };
  }

  async [Symbol.asyncDispose]() {
    for (const opened of this.#opened) await opened.close();
    rmSync(this.#home, { recursive: true, force: true });
  }
}

/** The hub's owner, as commands on its machine act. */
export const ownerOf = ({ store }: Hub) => requireCaller(store, { userId: store.identity.ownerId });

/** Defines the same tests for SQLite and for PostgreSQL. */
export function onEachDatabase(define: (newSite: () => Promise<Site>) => void) {
  describe("SQLite", () => define(async () => new Site()));
  withPostgres("PostgreSQL", (postgres) => define(async () => new Site(await postgres().createDatabase())));
}

/** Tests that share one PostgreSQL server. */
export function withPostgres(title: string, define: (postgres: () => Postgres) => void) {
  describe.if(hasPostgres)(title, () => {
    let postgres: Postgres;
    beforeAll(async () => {
      postgres = await Postgres.start();
    });
    afterAll(() => postgres[Symbol.asyncDispose]());
    define(() => postgres);
  });
}

/** Sends requests to the hub's own handler, as its owner or with a token. A refusal is thrown as its Failure. */
function sender(hub: Hub, token?: string) {
  return async <R extends Route>(route: R, input: RouteInput<R>): Promise<RouteReply<R>> => {
    const { path, headers, ...rest } = toWireRequest(route, input);
    const request = new Request(`http://localhost/local/default${path}`, {
      ...rest,
      headers: { ...headers, host: "localhost", authorization: `Bearer ${token}` },
    });
    // Like one from the network, it arrives in a turn of its own.
    await Bun.sleep(0);
    const response = await (token === undefined ? handleLocal : handlePublic)(hub, request);
    if (!response.ok) throw fromProblem(await response.json());
    return (response.status === 204 ? undefined : await response.json()) as RouteReply<R>;
  };
}

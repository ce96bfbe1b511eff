import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../diagnostics/failure.ts";
import { type Call, ownCall, type ServerDescription } from "../../../mcp/call.ts";
import { cancelled } from "../../../mcp/cancellation.ts";
import { stopped } from "../../../mcp/failures.ts";
import { detached, Json } from "../../../mcp/json.ts";
import type { Reply } from "../../../mcp/message.ts";
import type { Scrubber } from "../../../mcp/scrubber.ts";
import type { Upstream } from "../../../mcp/upstream/upstream.ts";
import type { Hub } from "../../hub.ts";
import { type Catalog, saveCatalog } from "../../registry/catalogs.ts";
import type { Binding } from "../binding.ts";
import { Allowances } from "../health/allowance.ts";
import type { PooledServer } from "../pooled-server.ts";
import { listableItem } from "./listable.ts";

type Send = (call: Call) => Promise<Reply>;

/** What is stored of each list. The rest can still be asked for by name. */
const limits = { pages: 20, items: 1000, length: 500_000 };
const pageTimeoutMs = 5000;
/** A server that keeps announcing changes is read again after this long, then after twice as long, and so on. */
const pauseMs = { first: 100, longest: 30_000 };

/** Stores the prompts and resources of servers that are running anyway, so that toolsets can list them. */
export class CatalogReader {
  /** For each pooled server, the upstream whose lists were last read. */
  readonly #followed = new WeakMap<PooledServer, { upstream?: Upstream; binding: Binding }>();
  /** By user and server. Each new session may list something else, and storing that raises the revision. */
  readonly #allowances = new Allowances();
  readonly #reading = new Set<Promise<void>>();
  #isClosed = false;

  constructor(private readonly hub: Hub) {}

  /** Reads a server once each time that it has started, and again when it announces a change. */
  follow(binding: Binding, pooled: PooledServer): void {
    const { upstream } = pooled.supervisor;
    const known = this.#followed.get(pooled);
    if (known?.upstream === upstream) return;
    // Skip it for now. A later call tries again.
    if (this.#allowances.isSpent(binding.owner)) return;
    this.#allowances.spend(binding.owner);
    this.#followed.set(pooled, { upstream, binding });
    if (!known) this.#listen(pooled);
    void this.read(binding, pooled);
  }

  /** Never rejects. After a failure, the stored catalog stays as it was. */
  read(binding: Binding, pooled: PooledServer): Promise<void> {
    const reading = this.#read(binding, pooled)
      .catch((error) => this.hub.log.debug(`Could not list what ${binding.server.slug} has: ${messageOf(error)}`))
      .finally(() => this.#reading.delete(reading));
    this.#reading.add(reading);
    return reading;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#reading);
  }

  #listen(pooled: PooledServer): void {
    let pause = pauseMs.first;
    let isWaiting = false;
    let lastRead = 0;
    const readAgain = async (): Promise<void> => {
      isWaiting = true;
      pause = Date.now() - lastRead > pauseMs.longest ? pauseMs.first : Math.min(pause * 2, pauseMs.longest);
      await sleep(pause, undefined, { ref: false });
      isWaiting = false;
      lastRead = Date.now();
      const binding = this.#followed.get(pooled)?.binding;
      if (binding) await this.read(binding, pooled);
    };
    pooled.subscribers.add({
      uris: new Set(),
      // This subscriber must not keep the server running.
      isListening: false,
      notify(method) {
        if (!isWaiting && /(prompts|resources)\/list_changed$/.test(method)) void readAgain();
      },
      stopListening() {},
    });
  }

  async #read({ server, caller }: Binding, pooled: PooledServer): Promise<void> {
    const { upstream } = pooled.supervisor;
    if (!upstream || this.#isClosed) return;
    // Never restart a server only to list what it has.
    const send: Send = (call) => (pooled.supervisor.upstream ? pooled.call(call) : Promise.reject(stopped()));
    const catalog = await readCatalog(upstream.description, send, pooled.scrubber);
    await saveCatalog(this.hub.store, server, caller.userId, catalog);
  }
}

/** Asks a running server for its lists. Throws a Failure. */
export async function readCatalog(
  { capabilities }: ServerDescription,
  send: Send,
  scrubber: Scrubber,
): Promise<Catalog> {
  const list = async (capability: string, method: string, field: string): Promise<string[] | undefined> =>
    capabilities.get(capability) &&
    (await listAll(send, method, field)).map((item) => detached(scrubber.json(item).text));
  const prompts = await list("prompts", "prompts/list", "prompts");
  const resources = await list("resources", "resources/list", "resources");
  const resourceTemplates = await list("resources", "resources/templates/list", "resourceTemplates");
  return { prompts, resources, resourceTemplates, schemes: resources && schemesOf(resources) };
}

async function listAll(send: Send, method: string, field: string): Promise<Json[]> {
  const items: Json[] = [];
  let length = 0;
  let cursor: Json | undefined;
  for (let page = 0; page < limits.pages; page++) {
    const call = ownCall(method, Json.of({ cursor }));
    const timer = setTimeout(() => call.cancellation.cancel(cancelled("The list took too long.")), pageTimeoutMs);
    const { result } = await send(call).finally(() => clearTimeout(timer));
    // A list that the server refuses is empty, and does not keep its others from being stored.
    for (const item of result?.get(field)?.items ?? []) {
      length += item.text.length;
      if (items.length === limits.items || length > limits.length) return items;
      const listable = listableItem(item);
      if (listable) items.push(listable);
    }
    cursor = result?.get("nextCursor");
    if (cursor?.string === undefined) break;
  }
  return items;
}

function schemesOf(resources: string[]): string[] {
  const schemes = resources.flatMap((text) => /^[\w+.-]+:/.exec(new Json(text).get("uri")?.string ?? "")?.[0] ?? []);
  return [...new Set(schemes)];
}

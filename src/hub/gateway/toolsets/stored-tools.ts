import { nextTurn } from "../../../children/turns.ts";
import { Json } from "../../../mcp/json.ts";
import type { Hub, Service } from "../../hub.ts";
import { isReadOnly } from "../../registry/read-only.ts";
import type { StoredServer } from "../../registry/servers.ts";
import { listableTool } from "./listable.ts";
import { servedName } from "./names.ts";

/** A server's tool, as toolsets offer it. */
export interface OfferedTool {
  name: string;
  slug: string;
  /** What its own server calls it. */
  ownName: string;
  /** Under its own name. */
  definition: Json;
  /** Changes with its definition. */
  digest: string;
}

/** A tool that a search has found. */
export interface Hit {
  tool: OfferedTool;
  server: StoredServer;
}

const idleMs = 30 * 60_000;
const toolsPerTurn = 100;

/**
 * Caches servers' stored tool definitions as JSON text. They are read again at each revision, but an unchanged one
 * stays the same object, so all callers share it and its `OfferedTool`.
 */
export class StoredTools implements Service {
  readonly #servers = new Map<string, { definitions: Map<string, Json>; readAt: number }>();
  readonly #offered = new WeakMap<Json, OfferedTool>();
  readonly #timer = setInterval(() => this.#forgetIdle(), idleMs).unref();

  constructor(private readonly hub: Hub) {}

  of(server: StoredServer): Promise<Json[]> {
    const { store } = this.hub;
    return store.cached(`definitions ${server.id}`, async () => {
      const query = store.db.selectFrom("tools").select("definition").where("server_id", "=", server.id);
      const rows = await query.orderBy("position").execute();
      const before = this.#servers.get(server.id)?.definitions;
      const definitions = new Map<string, Json>();
      for (const [position, row] of rows.entries()) {
        if (position % toolsPerTurn === 0) await nextTurn();
        const definition = before?.get(row.definition) ?? listableTool(new Json(row.definition));
        if (!definition) continue;
        definitions.set(row.definition, definition);
        this.offer(server, definition);
      }
      this.#servers.set(server.id, { definitions, readAt: Date.now() });
      return [...definitions.values()];
    });
  }

  offer({ slug }: StoredServer, definition: Json): OfferedTool {
    return this.#offered.getOrInsertComputed(definition, () => {
      const ownName = definition.get("name")?.string ?? "";
      return { name: servedName(slug, ownName), slug, ownName, definition, digest: hashOf([slug, definition.text]) };
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
  }

  #forgetIdle(): void {
    for (const [id, { readAt }] of this.#servers) if (readAt < Date.now() - idleMs) this.#servers.delete(id);
  }
}

/** The same test as for the `reader` role. */
export function onlyReads(server: StoredServer, { definition }: OfferedTool): boolean {
  return isReadOnly(server, JSON.parse(definition.text));
}

export function hashOf(parts: string[]): string {
  return Bun.SHA256.hash(parts.join("\n"), "base64");
}

import type { ToolIndex } from "../../../search/tool-index.ts";
import type { Service } from "../../hub.ts";
import type { Listing } from "./listing.ts";
import type { Hit } from "./stored-tools.ts";

/** Past this many tools in all, the indexes that were used longest ago are dropped. */
const maxIndexedTools = 30_000;

/** Searches what callers are offered. Those who are offered the same tools share an index, built on first use. */
export class ToolSearch implements Service {
  /** In the order of their last use. */
  readonly #indexes = new Map<string, { index: Promise<ToolIndex<Hit>>; size: number }>();

  /** Best first. A tool's exact name finds that tool first. */
  async search(listings: Listing[], query: string, limit: number): Promise<Hit[]> {
    const named = listings.flatMap((listing) => {
      const tool = listing.tool(query.trim());
      const member = tool && listing.members.find(({ server }) => server.slug === tool.slug);
      return member ? [{ tool, server: member.server }] : [];
    });
    if (named.length >= limit) return named.slice(0, limit);
    const ranked = await (await this.#indexOf(listings)).search(query, limit);
    const others = ranked.filter(({ tool }) => tool.name !== query.trim());
    // The index may be from an earlier revision, with the same tools and other settings.
    const servers = new Map(listings.flatMap(({ members }) => members.map(({ server }) => [server.id, server])));
    const current = others.map(({ tool, server }) => ({ tool, server: servers.get(server.id) ?? server }));
    return [...named, ...current].slice(0, limit);
  }

  async close(): Promise<void> {
    this.#indexes.clear();
  }

  #indexOf(listings: Listing[]): Promise<ToolIndex<Hit>> {
    const key = listings.map(({ digest }) => digest).join();
    const entry = this.#indexes.get(key) ?? {
      index: buildIndex(listings),
      size: listings.reduce((sum, { tools }) => sum + tools.length, 0),
    };
    this.#indexes.delete(key);
    let total = this.#indexes.values().reduce((sum, { size }) => sum + size, entry.size);
    for (const [oldest, { size }] of this.#indexes) {
      if (total <= maxIndexedTools) break;
      this.#indexes.delete(oldest);
      total -= size;
    }
    this.#indexes.set(key, entry);
    return entry.index;
  }
}

async function buildIndex(listings: Listing[]): Promise<ToolIndex<Hit>> {
  const { ToolIndex } = await import("../../../search/tool-index.ts");
  const members = listings.flatMap(({ members }) => members);
  const hits = members.flatMap(({ server, tools }) => tools.map((tool) => ({ tool, server })));
  return ToolIndex.of(hits, ({ tool, server: { slug, name, description } }) => ({
    definition: JSON.parse(tool.definition.text),
    server: { name: name === slug ? slug : `${slug} ${name}`, description },
  }));
}

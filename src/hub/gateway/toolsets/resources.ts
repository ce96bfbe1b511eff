// A resource keeps its URI in a toolset, since tool results may mention it. If the URI is ambiguous, as when two
// servers list it, the resource is served as `uip://via/<slug>/<uri>`.

import { Json } from "../../../mcp/json.ts";
import { withMeta } from "../../../mcp/message.ts";
import type { Catalog } from "../../registry/catalogs.ts";

interface Source {
  server: { slug: string };
  chooses(uri: string): boolean;
  tools: { definition: Json }[];
  catalog: Catalog;
}

/** A resource or a template, with the URI that its own server uses. */
export interface Located {
  slug: string;
  uri: string;
}

const qualified = /^uip?:\/\/via\/([a-z\d-]+)\/(.+)$/is;

/** Knows which of a toolset's servers a URI belongs to. */
export class Resources {
  /** For each URI or template, the slugs of the servers that list it. */
  readonly #exact = new Map<string, Set<string>>();
  /** The same for URI prefixes: a template's fixed start, a scheme, or the empty string. */
  readonly #starts = new Map<string, Set<string>>();
  readonly #items: Record<"uri" | "uriTemplate", (Located & { item: Json })[]> = { uri: [], uriTemplate: [] };
  readonly #sources: Map<string, Source>;

  constructor(sources: Source[]) {
    this.#sources = new Map(sources.map((source) => [source.server.slug, source]));
    for (const source of sources) this.#add(source);
  }

  listed(): Json[] {
    return this.#served("uri");
  }

  templates(): Json[] {
    return this.#served("uriTemplate");
  }

  /** The servers that may have a caller's URI. More than one means that it is ambiguous. */
  locate(uri: string): Located[] {
    const [, slug, ownUri] = qualified.exec(uri) ?? [];
    if (slug && ownUri) return this.#offers(slug, ownUri) ? [{ slug, uri: ownUri }] : [];
    const exact = this.#exact.get(uri);
    if (exact) return Array.from(exact, (slug) => ({ slug, uri }));
    const starts = this.#starts.entries().filter(([start]) => uri.startsWith(start));
    for (const [, slugs] of starts.toArray().sort(([a], [b]) => b.length - a.length)) {
      const offering = [...slugs].filter((slug) => this.#offers(slug, uri));
      if (offering.length > 0) return offering.map((slug) => ({ slug, uri }));
    }
    return [];
  }

  /** The URI by which callers reach this resource. */
  servedUri({ slug, uri }: Located): string {
    const [first, other] = this.locate(uri);
    if (!other && first?.slug === slug && first.uri === uri) return uri;
    // Clients know an MCP App by its scheme.
    return `${uri.startsWith("ui:") ? "ui" : "uip"}://via/${slug}/${uri}`;
  }

  withServedApp(slug: string, tool: Json): Json {
    const uri = this.servedUri({ slug, uri: appUriOf(tool) ?? "" });
    const meta = tool.get("_meta");
    return withMeta(tool, {
      ui: meta?.get("ui")?.with({ resourceUri: uri }),
      "ui/resourceUri": meta?.get("ui/resourceUri") && uri,
    });
  }

  /** A tool's result or a prompt, with links that lead back to its server. */
  withServedLinks(slug: string, result: Json): Json {
    const served = (part?: Json): Json | undefined => {
      const uri = part?.get("type")?.string === "resource_link" ? part.get("uri")?.string : undefined;
      // A client fetches a web link by itself.
      return uri && !/^https?:/i.test(uri) ? part?.with({ uri: this.servedUri({ slug, uri }) }) : part;
    };
    return result.with({
      content: result.get("content")?.items.map(served),
      messages: result.get("messages")?.items.map((one) => one.with({ content: served(one.get("content")) })),
    });
  }

  #add({ server: { slug }, chooses, tools, catalog }: Source): void {
    const claim = (claims: Map<string, Set<string>>, key: string): void =>
      void claims.getOrInsertComputed(key, () => new Set()).add(slug);
    const lists = [
      ["uri", catalog.resources],
      ["uriTemplate", catalog.resourceTemplates],
    ] as const;
    for (const [field, texts = []] of lists) {
      for (const item of texts.map((text) => new Json(text))) {
        const uri = item.get(field)?.string;
        if (uri === undefined || !chooses(uri)) continue;
        this.#items[field].push({ slug, uri, item });
        claim(this.#exact, uri);
        if (field === "uriTemplate") claim(this.#starts, uri.split("{", 1)[0] ?? "");
      }
    }
    for (const scheme of catalog.schemes ? [...catalog.schemes, ""] : []) claim(this.#starts, scheme);
    for (const uri of tools.flatMap(({ definition }) => appUriOf(definition) ?? [])) claim(this.#exact, uri);
  }

  /** An included tool's MCP App is offered even if no glob matches its URI. */
  #offers(slug: string, uri: string): boolean {
    return !!(this.#exact.get(uri)?.has(slug) || this.#sources.get(slug)?.chooses(uri));
  }

  #served(field: "uri" | "uriTemplate"): Json[] {
    return this.#items[field].map(({ item, ...located }) => {
      const uri = this.servedUri(located);
      return uri === located.uri ? item : item.with({ [field]: uri });
    });
  }
}

/** The resource that holds a tool's MCP App, if it has one. */
export function appUriOf(tool: Json): string | undefined {
  const meta = tool.get("_meta");
  return (meta?.get("ui")?.get("resourceUri") ?? meta?.get("ui/resourceUri"))?.string;
}

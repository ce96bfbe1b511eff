import { searchLimits } from "../../../api/routes/toolsets.ts";
import { type Call, ownInfo, type ServerDescription } from "../../../mcp/call.ts";
import type { Backend } from "../../../mcp/downstream/server-access.ts";
import { Json } from "../../../mcp/json.ts";
import { emptyResult, errorCodes, errorReply, type Reply } from "../../../mcp/message.ts";
import type { Subscribers } from "../../../mcp/upstream/subscribers.ts";
import { ToolCache } from "../../../mcp/upstream/tool-cache.ts";
import type { Hub } from "../../hub.ts";
import type { Feed } from "./feeds.ts";
import type { Listing } from "./listing.ts";
import { ToolSearch } from "./search.ts";
import { searchResult, toolError } from "./search-mode.ts";

/** Every capability is declared, since a client reads them once and the members can change. */
const capabilities = Json.of({
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
});

const pageSize = 1000;

type Page = (listing: Listing, start: number, end: number) => Json[];

const lists = new Map<string, [field: string, page: Page]>([
  ["tools/list", ["tools", (listing, ...range) => listing.listedTools(...range)]],
  ["prompts/list", ["prompts", (listing, ...range) => listing.prompts().slice(...range)]],
  ["resources/list", ["resources", ({ resources }, ...range) => resources.listed().slice(...range)]],
  [
    "resources/templates/list",
    ["resourceTemplates", ({ resources }, ...range) => resources.templates().slice(...range)],
  ],
]);

/** Answers what a toolset answers by itself: the handshake, the lists and `search_tools`. */
export class ToolsetBackend implements Backend {
  readonly spansUsers = false;

  constructor(
    private readonly hub: Hub,
    private readonly listing: () => Promise<Listing>,
    private readonly feed: Feed,
    private readonly instructions?: string,
  ) {}

  get subscribers(): Subscribers {
    return this.feed.subscribers;
  }

  async describe(): Promise<ServerDescription> {
    return {
      era: "modern",
      info: ownInfo,
      capabilities,
      rest: Json.of({ instructions: this.instructions || undefined }),
    };
  }

  /** Empty: it is only used to check a call's `Mcp-Param` headers, and `search_tools` has none. */
  async toolCache(): Promise<ToolCache> {
    return new ToolCache(async () => emptyResult);
  }

  async call({ method, params }: Call): Promise<Reply> {
    if (method === "tools/call") return this.#search(params.get("arguments") ?? Json.empty);
    const [field, page] = lists.get(method) ?? [];
    if (!field || !page) return errorReply(errorCodes.methodNotFound, `A toolset has no method ${method}.`);
    const cursor = params.get("cursor")?.string || "0";
    if (!/^\d+$/.test(cursor))
      return errorReply(errorCodes.invalidParams, "The cursor is not one that this list gave.");
    const [start, end] = [Number(cursor), Number(cursor) + pageSize];
    await this.feed.start();
    const items = page(await this.listing(), start, end + 1);
    const nextCursor = items.length > pageSize ? String(end) : undefined;
    return { result: Json.of({ resultType: "complete", [field]: items.slice(0, pageSize), nextCursor }) };
  }

  async #search(args: Json): Promise<Reply> {
    const query = args.get("query")?.string;
    if (!query?.trim()) return toolError("Give a query: a few words on what the tool should do.");
    const wanted = Math.trunc(Number(args.get("limit")?.toData())) || searchLimits.default;
    const limit = Math.min(Math.max(wanted, 1), searchLimits.max);
    const hits = await this.hub.service(ToolSearch).search([await this.listing()], query, limit);
    return searchResult(hits);
  }
}

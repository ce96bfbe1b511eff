import { type Choice, chooser, type Offer, servedAs, toolsetDefaults } from "../../../api/toolset.ts";
import { nextTurn } from "../../../children/turns.ts";
import { Json } from "../../../mcp/json.ts";
import { type Caller, type CallerId, requireCaller } from "../../access/caller.ts";
import type { McpAddress } from "../../access/scope.ts";
import { findFolder } from "../../folders/folders.ts";
import type { Hub } from "../../hub.ts";
import { type Catalog, catalogsIn } from "../../registry/catalogs.ts";
import { listServers, type StoredServer } from "../../registry/servers.ts";
import { findToolset } from "../../registry/toolsets.ts";
import type { Store } from "../../store/store.ts";
import { Binding } from "../binding.ts";
import { filterStored } from "../steps/index.ts";
import type { Versions } from "./feeds.ts";
import { plainName } from "./names.ts";
import { appUriOf, Resources } from "./resources.ts";
import { searchModeTools } from "./search-mode.ts";
import { hashOf, type OfferedTool, StoredTools } from "./stored-tools.ts";

/** What a toolset's or a folder's URL names, and who uses it. */
export interface Selection {
  caller: Caller;
  /** The toolset's, or the folder's. */
  id: string;
  description?: string;
  choice: Choice;
}

/** One of the folder's active servers, with what the caller is offered of it. */
interface Member {
  server: StoredServer;
  chooses(name: string): boolean;
  tools: OfferedTool[];
  catalog: Catalog;
}

const toolsPerTurn = 1000;

/** Throws a Failure unless the caller may use what is at this address now. */
export async function findSelection(store: Store, callerId: CallerId, address: McpAddress): Promise<Selection> {
  const { folderKey, slug } = address;
  const caller = await requireCaller(store, callerId);
  caller.requireIn("use", folderKey);
  if (slug === undefined) return { caller, id: (await findFolder(store, "id", folderKey)).id, choice: toolsetDefaults };
  const toolset = await findToolset(store, folderKey, slug);
  return { caller, id: toolset.id, description: toolset.description, choice: toolset };
}

/** What this caller is offered at this address now. It comes from what is stored, so it starts no server. */
export function listingAt(hub: Hub, callerId: CallerId, address: McpAddress): Promise<Listing> {
  const { store } = hub;
  const { folderKey, slug = "" } = address;
  return store.cached(`listing ${callerId.tokenId ?? callerId.userId} ${folderKey}/${slug}`.toLowerCase(), async () => {
    const revision = store.revision();
    const { caller, choice } = await findSelection(store, callerId, address);
    const servers = await store.cached(`servers in ${folderKey}`, async () =>
      listServers(store, [await findFolder(store, "id", folderKey)]),
    );
    const catalogs = await store.cached(`catalogs ${folderKey} ${caller.userId}`, () =>
      catalogsIn(store, folderKey, caller.userId),
    );
    const stored = hub.service(StoredTools);
    const members: Member[] = [];
    let sinceTurn = 0;
    for (const server of servers.filter(({ isActive }) => isActive)) {
      const chooses = chooser(choice, server.slug);
      const all = await stored.of(server);
      const chosen = all.filter((definition) => chooses(stored.offer(server, definition).ownName));
      const shown = await filterStored(chosen, { hub, binding: new Binding(hub, caller, server, revision) });
      const tools = shown.map((definition) => stored.offer(server, definition));
      members.push({ server, chooses, tools, catalog: catalogs.get(server.id) ?? {} });
      sinceTurn += all.length;
      if (sinceTurn < toolsPerTurn) continue;
      sinceTurn = 0;
      await nextTurn();
    }
    return new Listing(choice, members);
  });
}

/** All that one caller is offered at one URL, at one revision. */
export class Listing {
  readonly tools: OfferedTool[];
  readonly servedAs: Offer["servedAs"];
  #byName?: Map<string, OfferedTool>;
  #resources?: Resources;
  #digest?: string;
  #versions?: Versions;

  constructor(
    { mode }: Choice,
    readonly members: Member[],
  ) {
    this.tools = members.flatMap(({ tools }) => tools);
    this.servedAs = servedAs(mode, this.tools.length);
  }

  get resources(): Resources {
    this.#resources ??= new Resources(this.members);
    return this.#resources;
  }

  /** Changes with anything that a search reads. */
  get digest(): string {
    this.#digest ??= hashOf(
      this.members.flatMap(({ server, tools }) =>
        tools.length > 0 ? [server.id, server.name, server.description, ...tools.map(({ digest }) => digest)] : [],
      ),
    );
    return this.#digest;
  }

  get slugs(): string[] {
    return this.members.filter(({ tools }) => tools.length > 0).map(({ server }) => server.slug);
  }

  tool(name: string): OfferedTool | undefined {
    this.#byName ??= new Map(this.tools.map((tool) => [tool.name, tool]));
    return this.#byName.get(name);
  }

  /** An MCP App calls its server's tools by their own names. That works if only one server with an app has the name. */
  appTool(ownName: string): OfferedTool | undefined {
    const withApps = this.members.filter(({ tools }) => tools.some(({ definition }) => appUriOf(definition)));
    const [tool, other] = withApps.flatMap(({ tools }) => tools.filter((tool) => tool.ownName === ownName));
    return other ? undefined : tool;
  }

  /** A part of `tools/list`. */
  listedTools(start: number, end: number): Json[] {
    if (this.servedAs === "search") return searchModeTools(this.slugs).slice(start, end);
    return this.tools.slice(start, end).map(({ name, slug, definition }) => {
      const named = definition.with({ name });
      return appUriOf(definition) ? this.resources.withServedApp(slug, named) : named;
    });
  }

  prompts(): Json[] {
    return this.members.flatMap(({ server, chooses, catalog }) =>
      (catalog.prompts ?? []).flatMap((text) => {
        const prompt = new Json(text);
        const name = prompt.get("name")?.string ?? "";
        return chooses(name) ? prompt.with({ name: plainName(server.slug, name) }) : [];
      }),
    );
  }

  /** For each list, a text that changes when it does. */
  get versions(): Versions {
    const digest = (items: Json[]): string => hashOf(items.map(({ text }) => text));
    this.#versions ??= {
      tools: this.servedAs === "search" ? this.slugs.join() : this.digest,
      prompts: digest(this.prompts()),
      resources: digest([...this.resources.listed(), ...this.resources.templates()]),
    };
    return this.#versions;
  }
}

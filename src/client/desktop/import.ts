import { basename } from "node:path";
import { referencedAssets, refuseEmbeddedReferences } from "../../api/asset-references.ts";
import { agentHub } from "../../api/route.ts";
import { type Asset, assetRoutes } from "../../api/routes/assets.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import { slugify } from "../../api/schema.ts";
import { maskSecrets, secretsIn } from "../../api/secrets.ts";
import { newServerFields, type Server } from "../../api/server.ts";
import type { ServerType } from "../../api/server-types/server-type.ts";
import { Failure, type FailureCode } from "../../diagnostics/failure.ts";
import { uipFor } from "../logins.ts";
import { readAllOData } from "../paging.ts";
import type { Settings } from "../servers/dialect.ts";
import { type InFolder, listServers, sameName } from "../servers/read.ts";
import { prepareCreate, settingsOf } from "../servers/save.ts";
import type { Write } from "../servers/write.ts";
import type { ConfigEntry } from "./entries.ts";
import type { GivenValues } from "./placeholders.ts";
import { extractSecrets, prepareAsset, type SecretAsset, sendWithAssets } from "./secret-assets.ts";
import { cannotImport, type Translation, translate } from "./translate.ts";

/** What became of one entry. */
export interface Imported {
  name: string;
  /** The Claude Code project that has it. */
  project?: string;
  status: "imported" | "unchanged" | "skipped" | "needs-sign-in";
  slug?: string;
  type?: string;
  reason: string;
  /** The assets that hold its secrets. */
  assets?: string[];
  nextCommand?: string;
}

interface ImportOptions extends InFolder {
  profile: string;
  given: GivenValues;
  dryRun: boolean;
}

interface ImportReport {
  items: Imported[];
  /** The writes that were made or, in a dry run, would be. */
  writes: Write[];
}

/** One sentence of an item's `reason`, or false to leave it out. */
type Note = string | false;

/** Failures that concern one entry. Any other, such as a lost connection, ends the import. */
const entryFailures: FailureCode[] = [
  "invalid_argument",
  "too_large",
  "conflict",
  "permission_denied",
  "not_supported",
];
const probeTimeoutMs = 15_000;

export const repeatReason = "The config has the same server earlier.";

/** Registers the entries that the folder does not have yet. It never changes a server that is there. */
export async function importEntries(entries: ConfigEntry[], options: ImportOptions): Promise<ImportReport> {
  const { client, folderKey } = options;
  const [servers, assets] = await Promise.all([
    listServers(options),
    readAllOData(client, (query) => client.send(assetRoutes.list, { folderKey, query })),
  ]);
  return new Importer(options, servers, assets).run(entries);
}

class Importer {
  readonly #writes: Write[] = [];
  readonly #slugs = new Set<string>();
  readonly #earlier: { name: string; settings: Settings }[] = [];
  /** Remote servers to contact afterwards, to learn whether they need a sign-in. */
  readonly #toProbe: [Imported, Settings][] = [];

  constructor(
    private readonly options: ImportOptions,
    private readonly servers: Server[],
    private readonly assets: Asset[],
  ) {}

  async run(entries: ConfigEntry[]): Promise<ImportReport> {
    const items: Imported[] = [];
    for (const entry of entries) items.push(await this.#import(entry).catch((error) => skipped(entry, error)));
    if (!this.options.dryRun) await Promise.all(this.#toProbe.map((remote) => this.#probe(...remote)));
    return { items, writes: this.#writes };
  }

  async #import(entry: ConfigEntry): Promise<Imported> {
    const { client, given } = this.options;
    // Taken before anything can fail, so that an entry has the same slug whichever others are skipped.
    const slug = this.#takeSlug(entry);
    const translation = await translate(entry, { given, runsHere: client.embedded });
    this.#refuseOwnUrl(translation.settings);
    this.#refuseRepeat(entry.name, translation.settings);

    const { type, signInFlags = [] } = translation;
    const { settings, assets } = extractSecrets(slug, translation, this.assets);
    const existing = this.servers.find((server) => sameName(server.slug, slug));
    const notes = existing
      ? await this.#compare(existing, type, settings)
      : [...(await this.#create(entry.name, slug, type, settings, assets)), ...this.#caveats(translation)];
    const item: Imported = {
      name: entry.name,
      project: entry.project,
      status: existing ? "unchanged" : "imported",
      slug,
      type: type.name,
      reason: notes.filter(Boolean).join(" "),
      assets: assets.map(({ name }) => name),
    };
    // Some servers list their tools to anyone, so OAuth settings count even without a 401.
    if (signInFlags.length > 0 && !existing?.connectionId)
      this.#askToSignIn(item, "Its entry has OAuth settings.", signInFlags);
    // A refresh would accept a pinned server's changed tools.
    const skipsProbe = existing && (existing.status === 1 || existing.pinTools || existing.connectionId);
    if (settings.uri && !skipsProbe) this.#toProbe.push([item, settings]);
    return item;
  }

  async #compare(server: Server, type: ServerType, settings: Settings): Promise<Note[]> {
    if (
      server.type !== type.wireValue ||
      !haveSameSettings(await settingsOf(this.options, server), maskSecrets(settings))
    ) {
      throw cannotImport(
        `The folder already has a server '${server.slug}' with other settings.`,
        "To import this one, delete that server or rename this entry.",
      );
    }
    if (settings.toolFilter && !Bun.deepEquals(settings.toolFilter, server.toolFilter)) {
      throw cannotImport(
        `The folder already has the server '${server.slug}', but does not limit its tools as the config does.`,
        `Compare 'uip agenthub mcp-tools list --mcp ${server.slug}', and use 'mcp-tools disable'.`,
      );
    }
    const hasAssets = referencedAssets(settings).length > 0;
    return ["It is registered with these settings.", hasAssets && "Its assets keep the values that they have."];
  }

  async #create(
    name: string,
    slug: string,
    type: ServerType,
    settings: Settings,
    assets: SecretAsset[],
  ): Promise<Note[]> {
    const { client, dryRun } = this.options;
    refuseEmbeddedReferences(settings);
    if (client.target !== "hub" && referencedAssets({ arguments: settings.arguments }).length > 0) {
      throw cannotImport("An argument holds a secret, and a UiPath tenant takes assets only in variables and headers.");
    }
    if (client.target !== "hub" && settings.toolFilter) {
      throw cannotImport("The config disables some of its tools, and a UiPath tenant would serve them all.");
    }
    const given = { ...newServerFields, name: name.length < 3 ? slug : name.slice(0, 100), slug, ...settings };
    const write = prepareCreate(this.options, type, given);
    const assetWrites = assets.map((asset) => prepareAsset(this.options, slug, asset));
    const saved = dryRun ? undefined : await sendWithAssets(this.options, assetWrites, write);
    this.#writes.push(...assetWrites, write);
    return [`${dryRun ? "It would be" : "It is now"} a ${type.name} server.`, ...(saved?.warnings ?? [])];
  }

  #takeSlug({ name, project }: ConfigEntry): string {
    const plain = slugify(name) || `mcp-${Bun.hash.crc32(name).toString(16)}`;
    const first = plain.length < 3 ? `${plain}-mcp` : plain;
    let slug = this.#slugs.has(first) && project ? slugify(`${first} ${basename(project)}`) : first;
    for (let nth = 2; this.#slugs.has(slug); nth++) slug = slugify(`${first.slice(0, 44)} ${nth}`);
    this.#slugs.add(slug);
    return slug;
  }

  #refuseRepeat(name: string, settings: Settings): void {
    if (this.#earlier.some((earlier) => Bun.deepEquals(earlier, { name, settings }))) {
      throw cannotImport(repeatReason);
    }
    this.#earlier.push({ name, settings });
  }

  #refuseOwnUrl({ uri }: Settings): void {
    const served = this.servers.find(({ mcpUrl }) => mcpUrl === uri);
    if (served) throw cannotImport(`It is this folder's own server '${served.slug}'.`);
    // Registered in the folder, the folder's own URL would list itself.
    if (uri?.includes(`${agentHub}/mcp/${this.options.folderKey}`))
      throw cannotImport("It is a URL of this folder's own.");
  }

  #caveats({ settings: { command, uri }, secrets, notes }: Translation): Note[] {
    const shownUrl = maskSecrets({ uri }).uri;
    return [
      !!command && !this.options.client.embedded && "Its command and paths must exist where the hub runs.",
      secrets.some((secret) => shownUrl?.includes(secret)) && "A URL cannot use an asset, so editors see its secret.",
      ...notes,
    ];
  }

  #askToSignIn(item: Imported, why: string, flags: string[] = []): void {
    const { folderKey, profile } = this.options;
    const words = ["is connections create uipath-uipath-mcp --mcp", item.slug, "--folder-key", folderKey, ...flags];
    item.status = "needs-sign-in";
    item.reason += ` ${why}`;
    item.nextCommand = uipFor(profile, words.join(" "));
  }

  async #probe(item: Imported, settings: Settings): Promise<void> {
    const { client, folderKey } = this.options;
    const { slug = "" } = item;
    try {
      const input = { folderKey, params: { folderKey, slug } };
      await client.send(serverRoutes.refreshTools, input, { timeoutMs: probeTimeoutMs });
    } catch (error) {
      if (!(error instanceof Failure) || error.code === "cancelled") throw error;
      // If the entry has its own key and that is refused, the key needs fixing, not a sign-in.
      const hasCredentials = referencedAssets(settings).length > 0 || secretsIn(settings).length > 0;
      if (error.details.reason === "SignInRequired" && !hasCredentials) {
        if (!item.nextCommand) this.#askToSignIn(item, "The server asks for a sign-in.");
      } else {
        item.reason += ` Its tools could not be listed: ${error.message}`;
      }
    }
  }
}

function haveSameSettings(a: Settings, b: Settings): boolean {
  const comparable = ({ command, cwd, uri, ...lists }: Settings): unknown[] => [
    [command, cwd, uri],
    [lists.arguments ?? [], lists.environmentVariables ?? {}, lists.headers ?? {}],
  ];
  return Bun.deepEquals(comparable(a), comparable(b));
}

function skipped({ name, project }: ConfigEntry, error: unknown): Imported {
  if (!(error instanceof Failure) || !entryFailures.includes(error.code)) throw error;
  return { name, project, status: "skipped", reason: `${error.message} ${error.details.instructions ?? ""}`.trim() };
}

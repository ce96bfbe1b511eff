import { basename } from "node:path";
import { refuseEmbeddedReferences } from "../../api/asset-references.ts";
import { type Asset, assetRoutes } from "../../api/routes/assets.ts";
import { serverRoutes } from "../../api/routes/servers.ts";
import { slugify } from "../../api/schema.ts";
import { maskSecrets } from "../../api/secrets.ts";
import type { Server } from "../../api/server.ts";
import type { ServerType } from "../../api/server-types/server-type.ts";
import { Failure, type FailureCode } from "../../system/failure.ts";
import type { Client } from "../client.ts";
import { uipFor } from "../logins.ts";
import { readAllOData } from "../paging.ts";
import type { Entry } from "./entries.ts";
import { extractSecrets, withAssets } from "./own-assets.ts";
import type { GivenValues } from "./placeholders.ts";
import { checked, refusal, type Settings, type Translation, translate } from "./translate.ts";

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

export interface ImportOptions {
  client: Client;
  folderKey: string;
  profile: string;
  given: GivenValues;
  dryRun: boolean;
}

export interface ImportReport {
  items: Imported[];
  /** The writes that were made or, in a dry run, would be. */
  ops: { verb: string; target: string }[];
}

/** Failures that concern one entry. Any other, such as a lost connection, ends the import. */
const entryFailures: FailureCode[] = [
  "invalid_argument",
  "too_large",
  "conflict",
  "permission_denied",
  "not_supported",
];
const probeTimeoutMs = 15_000;

/** Registers the entries that the folder does not have yet. It never changes a server that is there. */
export async function importEntries(entries: Entry[], options: ImportOptions): Promise<ImportReport> {
  const { client, folderKey } = options;
  const [servers, assets] = await Promise.all([
    client.send(serverRoutes.list, { folderKey }),
    readAllOData((query) => client.send(assetRoutes.list, { folderKey, query })),
  ]);
  return new Import(options, servers, assets).run(entries);
}

class Import {
  readonly #ops: ImportReport["ops"] = [];
  readonly #slugs = new Set<string>();
  readonly #earlier: { name: string; settings: Settings }[] = [];
  /** Remote servers that may want a sign-in, which only asking them shows. */
  readonly #toProbe: [Imported, Settings][] = [];

  constructor(
    private readonly options: ImportOptions,
    private readonly servers: Server[],
    private readonly assets: Asset[],
  ) {}

  async run(entries: Entry[]): Promise<ImportReport> {
    const items: Imported[] = [];
    for (const entry of entries) items.push(await this.#import(entry).catch((error) => skipped(entry, error)));
    if (!this.options.dryRun) await Promise.all(this.#toProbe.map((remote) => this.#probe(...remote)));
    return { items, ops: this.#ops };
  }

  async #import(entry: Entry): Promise<Imported> {
    const { client, folderKey, given, dryRun } = this.options;
    // Taken before anything can fail, so that an entry has the same slug whichever others are skipped.
    const slug = this.#takeSlug(entry);
    const translation = await translate(entry, { given, runsHere: client.embedded });
    this.#refuseRepeat(entry.name, translation.settings);

    const { type } = translation;
    const { settings, assets } = extractSecrets(slug, translation, this.assets);
    refuseEmbeddedReferences(settings);
    const existing = this.servers.find((server) => server.slug.toLowerCase() === slug);
    if (existing && !matches(existing, type, settings)) {
      throw refusal(
        `The folder already has a server '${existing.slug}' with other settings.`,
        "To import this one, delete that server or rename this entry.",
      );
    }
    if (!existing) {
      const body = { name: entry.name.length < 3 ? slug : entry.name.slice(0, 100), slug, ...settings };
      const create = (): Promise<Server> => client.send(type.create, { folderKey, body });
      if (!dryRun) await withAssets(this.options, slug, assets, create);
      this.#ops.push(
        ...assets.map(({ name, leftOver }) => ({ verb: leftOver ? "PUT" : "POST", target: `asset ${name}` })),
        { verb: "POST", target: `server ${slug}` },
      );
    }

    const notes = existing
      ? ["It is registered with these settings.", assets.length > 0 && "Its assets keep the values that they have."]
      : [`${dryRun ? "It would be" : "It is now"} a ${type.name} server.`, ...this.#caveats(translation)];
    const item: Imported = {
      name: entry.name,
      project: entry.project,
      status: existing ? "unchanged" : "imported",
      slug,
      type: type.name,
      reason: notes.filter(Boolean).join(" "),
      assets: assets.map(({ name }) => name),
    };
    // A refresh would accept a pinned server's changed tools.
    const isSettled = existing && (existing.status === 1 || existing.pinTools || existing.connectionId);
    if (settings.uri && !isSettled) this.#toProbe.push([item, settings]);
    return item;
  }

  #takeSlug({ name, project }: Entry): string {
    const plain = slugify(name) || `mcp-${Bun.hash.crc32(name).toString(16)}`;
    const first = plain.length < 3 ? `${plain}-mcp` : plain;
    let slug = this.#slugs.has(first) && project ? slugify(`${first} ${basename(project)}`) : first;
    for (let nth = 2; this.#slugs.has(slug); nth++) slug = slugify(`${first.slice(0, 44)} ${nth}`);
    this.#slugs.add(slug);
    return slug;
  }

  #refuseRepeat(name: string, settings: Settings): void {
    if (this.#earlier.some((earlier) => Bun.deepEquals(earlier, { name, settings }))) {
      throw refusal("The config has the same server earlier.");
    }
    const served = this.servers.find(({ mcpUrl }) => mcpUrl === settings.uri);
    if (served) throw refusal(`It is this folder's own server '${served.slug}'.`);
    this.#earlier.push({ name, settings });
  }

  #caveats({ settings: { command, uri }, secrets, leftOut }: Translation): (string | false | undefined)[] {
    const shownUrl = maskSecrets({ uri }).uri;
    return [
      !!command && !this.options.client.embedded && "Its command and paths must exist where the hub runs.",
      secrets.some((secret) => shownUrl?.includes(secret)) && "A URL cannot use an asset, so editors see its secret.",
      leftOut.length > 0 && `Left out, as the client's own settings: ${leftOut.join(", ")}.`,
    ];
  }

  async #probe(item: Imported, { headers = {} }: Settings): Promise<void> {
    const { client, folderKey, profile } = this.options;
    const { slug = "" } = item;
    try {
      const input = { folderKey, params: { folderKey, slug } };
      await client.send(serverRoutes.refreshTools, input, { timeoutMs: probeTimeoutMs });
    } catch (error) {
      if (!(error instanceof Failure) || error.code === "cancelled") throw error;
      const hasCredentials = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
      if (error.details.reason === "SignInRequired" && !hasCredentials) {
        item.status = "needs-sign-in";
        item.reason += " The server asks for a sign-in.";
        item.nextCommand = uipFor(
          profile,
          `is connections create uipath-uipath-mcp --mcp ${slug} --folder-key ${folderKey}`,
        );
      } else {
        item.reason += ` Its tools could not be listed: ${error.message}`;
      }
    }
  }
}

function matches(server: Server, type: ServerType, settings: Settings): boolean {
  const comparable = ({ command, cwd, uri, ...lists }: Settings): unknown[] => [
    [command, cwd, uri],
    [lists.arguments ?? [], lists.environmentVariables ?? {}, lists.headers ?? {}],
  ];
  return (
    server.type === type.wireValue &&
    Bun.deepEquals(comparable(checked(type, type.fromServer(server))), comparable(maskSecrets(settings)))
  );
}

function skipped({ name, project }: Entry, error: unknown): Imported {
  if (!(error instanceof Failure) || !entryFailures.includes(error.code)) throw error;
  return { name, project, status: "skipped", reason: `${error.message} ${error.details.instructions ?? ""}`.trim() };
}

import type { PackageReference } from "../../../api/package.ts";
import type { Payload } from "../../../api/server-types/server-type.ts";
import type { HostedProgram, Launch } from "../../../children/program.ts";
import type { Failure } from "../../../diagnostics/failure.ts";
import type { LocalTools, ToolResult } from "../../../mcp/tools.ts";
import type { Fetch } from "../../../net/fetch.ts";
import type { Caller } from "../../access/caller.ts";
import type { Hub } from "../../hub.ts";
import type { StoredServer } from "../../registry/servers.ts";
import type { ToolDraft } from "../../registry/tools.ts";

/** The hub's side of a server type: what it stores, and how its tools are reached or produced. */
export interface ServerAdapter<Fields = Payload, Settings = Fields> {
  /** Turns a payload's own fields into what is stored. It may use the network. By default the fields are stored as they are. */
  prepareSettings?(context: SaveContext<Fields, Settings>): Promise<Prepared<Settings>>;
  upstreamSpec(context: UseContext<Settings>): Promise<UpstreamSpec>;
  /** Derives the tools again. By default they are what the server lists. */
  refresh?(context: UseContext<Settings>): Promise<Derived>;
}

export interface SaveContext<Fields, Settings> {
  hub: Hub;
  caller: Caller;
  folderKey: string;
  /** As the payload has them. */
  given: Fields;
  /** The same, with omitted fields filled in from the stored server, and the stored secret in place of each `****`. */
  fields: Fields;
  /** For an update. */
  stored?: StoredServer<Settings>;
}

/** What a server's settings give. A refresh derives it again, and leaves the settings alone. */
export interface Derived {
  /** Replaces the stored tools. */
  tools?: ToolDraft[];
  /** Replaces what `attachmentOf` gives: something large, which is encrypted. */
  attachment?: unknown;
  warnings?: string[];
}

export interface Prepared<Settings = Payload> extends Derived {
  /** The fields, and anything else that is small. They are encrypted, and read with every listing. */
  settings: Settings;
  /** Replaces the packages that are kept for it. */
  packages?: PackageReference[];
}

export interface UseContext<Settings = Payload> {
  hub: Hub;
  server: StoredServer<Settings>;
  caller: Caller;
}

/**
 * How the gateway gets to a server for one caller, with asset references resolved. It holds until the hub's
 * configuration next changes; an upstream is replaced only if its `launch` or `identity` then differs.
 */
export type UpstreamSpec =
  | { via: "child"; launch: Launch }
  | { via: "duplex"; identity: string; open(): Promise<HostedProgram> }
  | {
      via: "http";
      identity: string;
      url: string;
      /** Adds the server's headers and credentials, and enforces the address rules. */
      fetch: Fetch;
      /** Values to scrub from errors. */
      secrets: string[];
    }
  | {
      via: "tools";
      tools: LocalTools;
      /** For tools that call an API: the failure of that API which a result shows, if any. */
      failureIn?(result: ToolResult): Failure | undefined;
    };

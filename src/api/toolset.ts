import * as v from "valibot";
import { fields, slug, text } from "./schema.ts";
import { matchesLoosely, matchesPattern } from "./tool-filter.ts";

export const toolsetModes = ["auto", "direct", "search"] as const;

export type ToolsetMode = (typeof toolsetModes)[number];

/** Which of a folder's tools are served at one URL. With no `include`, all that are not excluded. */
export interface Choice {
  include: string[];
  exclude: string[];
  mode: ToolsetMode;
}

/** What a toolset's or a folder's URL serves to the caller. */
export interface Offer {
  mcpUrl: string;
  /** The `mode`, with `auto` resolved for this many tools. */
  servedAs: "direct" | "search";
  toolCount: number;
  /** Roughly what its `tools/list` takes of a model's context. */
  tokenEstimate: number;
  /** The servers that have no stored tools yet, and so add none. */
  emptyServers: string[];
}

export interface Toolset extends Choice, Offer {
  slug: string;
  description: string;
  folderKey: string;
  createdAt: string;
  updatedAt: string;
  /** Changes with every update; see `ifMatch`. */
  etag: string;
  /** In the reply to a write: globs that match nothing. */
  warnings?: string[];
}

const globs = v.optional(v.pipe(v.array(text(1, 260)), v.maxLength(1000, "must have at most 1000 globs.")));
const changeable = {
  description: v.optional(text(0, 500)),
  include: globs,
  exclude: globs,
  mode: v.optional(v.picklist(toolsetModes)),
};

export const newToolset = fields({ slug, ...changeable });

/** Fields that are left out are kept. */
export const toolsetChange = fields(changeable);

export type ToolsetChange = v.InferOutput<typeof toolsetChange>;

export const toolsetDefaults: Required<ToolsetChange> = { description: "", include: [], exclude: [], mode: "auto" };

/** Some clients take at most 128 tools from all their servers together. */
export const maxDirectTools = 100;

export function servedAs(mode: ToolsetMode, toolCount: number): Offer["servedAs"] {
  if (mode !== "auto") return mode;
  return toolCount <= maxDirectTools ? "direct" : "search";
}

/** A token is about four characters of JSON. */
export function estimateTokens(characters: number): number {
  return Math.ceil(characters / 4);
}

/** Tells whether a server's tool, prompt or resource, by its name or URI, is chosen. */
export function chooser({ include, exclude }: Omit<Choice, "mode">, server: string): (name: string) => boolean {
  const prefix = `${server.toLowerCase()}/`;
  const forServer = (patterns: string[]): string[] =>
    patterns.map(wholeGlob).filter((glob) => {
      const [head = ""] = glob.split("*", 1);
      return head.startsWith(prefix) || prefix.startsWith(head);
    });
  const [included, excluded] = [forServer(include), forServer(exclude)];
  return (name) => {
    const isIncluded = include.length === 0 || included.some((glob) => matchesPattern(glob, prefix + name));
    return isIncluded && !excluded.some((glob) => matchesLoosely(glob, prefix + name.trim()));
  };
}

/** Lower-cases the slug, and expands a bare slug to `slug/*`. */
function wholeGlob(glob: string): string {
  const slash = glob.indexOf("/");
  if (slash >= 0) return glob.slice(0, slash).toLowerCase() + glob.slice(slash);
  return glob.includes("*") ? glob : `${glob.toLowerCase()}/*`;
}

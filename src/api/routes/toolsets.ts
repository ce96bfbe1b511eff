import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { count, text } from "../schema.ts";
import { newToolset, type Offer, type Toolset, toolsetChange } from "../toolset.ts";

/** A tool of one of a folder's servers. */
export interface FolderTool {
  /** What it is called at the folder's URL and in toolsets. */
  name: string;
  server: string;
  /** What its own server calls it. */
  tool: string;
  description: string;
}

interface FoundTool extends FolderTool {
  folderKey: string;
  inputSchema: unknown;
  readOnly: boolean;
}

export interface FolderTools {
  tools: (FolderTool & { tokenEstimate: number })[];
  /** The estimate for the three tools of `search` mode. */
  searchTokenEstimate: number;
}

export const searchLimits = { default: 5, max: 50 };

const toolsets = `${hubApi}/toolsets` as const;
const evidence = "hub";

export const toolsetRoutes = defineRoutes({
  list: { method: "GET", path: toolsets, evidence, access: "user", anyFolder: true, reply: replyOf<Toolset[]>() },
  get: { method: "GET", path: `${toolsets}/{slug}`, evidence, access: "user", reply: replyOf<Toolset>() },
  create: {
    method: "POST",
    path: toolsets,
    evidence,
    access: "editor",
    status: 201,
    body: newToolset,
    reply: replyOf<Toolset>(),
  },
  update: {
    method: "PATCH",
    path: `${toolsets}/{slug}`,
    evidence,
    access: "editor",
    body: toolsetChange,
    reply: replyOf<Toolset>(),
  },
  delete: { method: "DELETE", path: `${toolsets}/{slug}`, evidence, access: "editor" },
  /** What the folder's own URL serves. */
  folder: { method: "GET", path: `${hubApi}/folder-url`, evidence, access: "user", reply: replyOf<Offer>() },
  /** All that a toolset can choose from. */
  tools: { method: "GET", path: `${hubApi}/tools`, evidence, access: "user", reply: replyOf<FolderTools>() },
  /** Best first. */
  search: {
    method: "GET",
    path: `${hubApi}/tools/search`,
    evidence,
    access: "user",
    anyFolder: true,
    query: v.object({ query: text(1, 2000), limit: v.optional(v.pipe(count, v.maxValue(searchLimits.max))) }),
    reply: replyOf<FoundTool[]>(),
  },
});

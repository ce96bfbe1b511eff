// What is served at an MCP URL: a server, a toolset, or with --all the whole folder.

import type { Flags } from "../../../api/flags.ts";
import { toolsetRoutes } from "../../../api/routes/toolsets.ts";
import type { Server } from "../../../api/server.ts";
import type { Offer, Toolset } from "../../../api/toolset.ts";
import type { Invocation } from "../../../cli/command.ts";
import { conflictingInput, missingInput } from "../../../cli/input.ts";
import { type InFolder, readServer } from "../../../client/servers/read.ts";
import { hasCode } from "../../../diagnostics/failure.ts";
import type { Upstream } from "../../../mcp/upstream/upstream.ts";
import { connectToFolder, type FolderArgs } from "../../scope/folder.ts";

/** What a client calls a folder's entry. It is short, since clients put it before every tool's name. */
export const folderEntryName = "hub";

export const slugOrAll = {
  slug: { type: "positional", description: "The server's or toolset's slug" },
  all: { type: "boolean", description: "All of the folder's servers, at one URL" },
} as const satisfies Flags;

export const servedFlag = {
  mcp: { type: "string", required: true, valueHint: "slug", description: "The server or toolset" },
} as const satisfies Flags;

/** Undefined for --all. */
export function slugIn({ slug, all }: { slug?: string; all?: boolean }): string | undefined {
  if (slug !== undefined && all) throw conflictingInput("A slug", "--all");
  if (slug === undefined && !all) throw missingInput("A slug is required.", "Name a server or toolset, or pass --all.");
  return slug;
}

export async function readServed(folder: InFolder, slug?: string): Promise<Server | Toolset | Offer> {
  const { client, folderKey } = folder;
  if (slug === undefined) return client.send(toolsetRoutes.folder, { folderKey });
  try {
    return await readServer(folder, slug);
  } catch (error) {
    if (client.target !== "hub" || !hasCode(error, "not_found")) throw error;
    return client.send(toolsetRoutes.get, { folderKey, params: { slug } }).catch((second) => {
      throw hasCode(second, "not_found") ? error : second;
    });
  }
}

/** Runs `work` in a new MCP session with what --mcp names. */
export async function withServed<Result>(
  invocation: Invocation<FolderArgs & { mcp: string }>,
  work: (upstream: Upstream) => Promise<Result>,
): Promise<Result> {
  const folder = await connectToFolder(invocation);
  const served = await readServed(folder, invocation.args.mcp);
  const { gatewayOf, withSession } = await import("../../../client/servers/mcp.ts");
  return withSession(gatewayOf(folder.client, served), invocation, work);
}

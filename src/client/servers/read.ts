import { serverRoutes } from "../../api/routes/servers.ts";
import { toolRoutes } from "../../api/routes/tools.ts";
import type { Server } from "../../api/server.ts";
import type { Tool } from "../../api/tool.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { withoutNulls } from "../../formats/json.ts";
import type { Client } from "../client.ts";

/** A client, and the folder that a command works in. */
export interface InFolder {
  client: Client;
  folderKey: string;
}

export async function listServers({ client, folderKey }: { client: Client; folderKey?: string }): Promise<Server[]> {
  return (await client.send(serverRoutes.list, { folderKey })).map(withoutNulls);
}

export async function readServer(folder: InFolder, slug: string): Promise<Server> {
  const answer = await folder.client.send(serverRoutes.get, { folderKey: folder.folderKey, params: { slug } });
  return requireSlugMatch("MCP server", slug, answer, () => listServers(folder));
}

/** The record with this slug. `answer` may be another: a lookup also matches display names, and UiPath tries those first. */
export async function requireSlugMatch<Row extends { slug: string }>(
  noun: string,
  slug: string,
  answer: Row,
  listAll: () => Promise<Row[]>,
): Promise<Row> {
  const hasSlug = (row: Row): boolean => sameName(row.slug, slug);
  const found = hasSlug(answer) ? withoutNulls(answer) : (await listAll()).find(hasSlug);
  if (found) return found;
  throw new Failure("not_found", `There is no ${noun} with the slug '${slug}' in this folder.`, {
    instructions: `That is the name of the ${noun.split(" ").at(-1)} whose slug is '${answer.slug}'. Pass the slug.`,
  });
}

export async function listTools({ client, folderKey }: InFolder, slug: string): Promise<Tool[]> {
  return (await client.send(toolRoutes.list, { folderKey, params: { slug } })).map(withoutNulls);
}

/** Slugs and names are unique whatever their case. */
export function sameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

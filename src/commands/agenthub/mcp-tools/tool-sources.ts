import type { Server } from "../../../api/server.ts";
import { typeOf } from "../../../api/server-types/index.ts";
import { uipFor } from "../../../client/logins.ts";

/** Where a server's tools come from, and the command that changes them. */
export const toolSources = {
  picked: { words: "mcp-tools create-resource --mcp", how: "are processes that you pick" },
  selected: { words: "mcp-tools enable --mcp", how: "are selected with 'enable' and 'disable'" },
  derived: { words: "mcp refresh-tools", how: "come from the server itself" },
};

export function commandToGetTools(server: Server, folderKey: string, profile: string): string {
  const { words } = toolSources[typeOf(server).tools ?? "derived"];
  return uipFor(profile, `agenthub ${words} ${server.slug} --folder-key ${folderKey}`);
}

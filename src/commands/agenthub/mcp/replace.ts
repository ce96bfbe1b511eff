// The part of `import --replace` that follows the import.

import { resolve } from "node:path";
import { serverRoutes } from "../../../api/routes/servers.ts";
import type { Invocation } from "../../../cli/command.ts";
import { apps } from "../../../client/desktop/apps.ts";
import { type ConfigEntry, readEntries } from "../../../client/desktop/entries.ts";
import { type Imported, repeatReason } from "../../../client/desktop/import.ts";
import { replaceEntries } from "../../../client/desktop/replace-entries.ts";
import { type InFolder, listServers, sameName } from "../../../client/servers/read.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { launchEntry } from "../../mcp/client-entry.ts";
import { waitForSuccess } from "../../or/jobs/wait.ts";

interface Replacement {
  file: string;
  name: string;
  /** What was imported, and at the same positions what became of each. */
  entries: ConfigEntry[];
  items: Imported[];
}

const startsAtOnce = 4;
/** `npx` or `docker run` may be downloading the server. */
const timeoutSeconds = 150;

/** The entries that the hub now has: those that were registered, and their repetitions. */
export function movedIn({ entries, items }: Pick<Replacement, "entries" | "items">): ConfigEntry[] {
  const registered = items.filter(({ status }) => status !== "skipped");
  return entries.filter((_, index) => {
    const { name, status, reason } = items[index] as Imported;
    return status !== "skipped" || (reason === repeatReason && registered.some((item) => item.name === name));
  });
}

/** Stores the moved servers' tools, and then puts one entry in their place. */
export async function replaceMoved(
  invocation: Invocation,
  folder: InFolder,
  replacement: Replacement,
): Promise<{ data?: object; steps: (string | false | undefined)[] }> {
  const { name, items } = replacement;
  const path = resolve(replacement.file);
  const moved = movedIn(replacement);
  if (!moved[0]) return { steps: ["No server was moved, so the config is as it was."] };
  const failing = await storeTools(invocation, folder, items);

  const { client } = moved[0];
  // Any client takes the plain form of an entry.
  const app = client ? apps[client] : { ...apps["claude-desktop"], title: "the client" };
  const words = ["agenthub", "mcp", "connect", "--all", "--folder-key", folder.folderKey];
  const { entry, notes } = launchEntry(app, { words, profile: invocation.profile }, path);
  const { copy, removed } = await replaceEntries({ path, moved, name, entry, defaults: app.defaults });
  const disabledBy = (await readEntries(path, client)).find((one) => one.name === name)?.limits.disabledBy;
  const steps = [
    `Restart ${app.title}: '${name}' now serves all of the folder's tools, each named <slug>_<tool>.`,
    "The tools' names have changed, so set the client's approvals for them again.",
    `${copy} is a copy of the old config, with its secrets. Delete it once everything works.`,
    failing.length > 0 && `Moved, but they did not start, and list no tools until they do: ${failing.join(", ")}.`,
    disabledBy && `'${name}' is disabled by ${disabledBy}: allow it there.`,
    ...notes,
  ];
  return {
    data: { configFile: path, backupFile: copy, entry: name, moved: removed },
    steps,
  };
}

/** The folder's URL lists only stored tools, so each command is started once. Returns the slugs of those that failed. */
async function storeTools(invocation: Invocation, folder: InFolder, items: Imported[]): Promise<string[]> {
  const { client, folderKey } = folder;
  const servers = await listServers(folder);
  const failing: string[] = [];
  const queue = items.filter(({ status, type }) => status !== "skipped" && type === "command").values();
  const work = async (): Promise<void> => {
    for (const item of queue) {
      const { slug = "" } = item;
      if (servers.find((server) => sameName(server.slug, slug))?.toolCount) continue;
      try {
        const reply = await client.send(serverRoutes.refreshTools, { folderKey, params: { folderKey, slug } });
        await waitForSuccess(invocation, client, { key: reply?.runtimeId ?? "", folderKey, timeoutSeconds });
      } catch (error) {
        if (!(error instanceof Failure) || error.code === "cancelled") throw error;
        item.reason += ` Its tools could not be listed: ${error.message}`;
        failing.push(slug);
      }
    }
  };
  await Promise.all(Array.from({ length: startsAtOnce }, work));
  return failing.sort();
}

import { defineCommand } from "../../../cli/command.ts";
import { conflictingInput, missingInput } from "../../../cli/input.ts";
import { secretValue } from "../../../cli/secret-value.ts";
import { requireHub } from "../../../client/client.ts";
import { appNames, apps, thisComputer } from "../../../client/desktop/apps.ts";
import type { ConfigEntry } from "../../../client/desktop/entries.ts";
import type { Imported } from "../../../client/desktop/import.ts";
import type { GivenValues } from "../../../client/desktop/placeholders.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { didYouMean } from "../../../diagnostics/spelling.ts";
import { requireSavedLogin } from "../../mcp/client-entry.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { dryRunFlag, dryRunOutcome } from "../dry-run.ts";
import { folderEntryName } from "./served.ts";

export default defineCommand({
  meta: {
    description: "Register the servers of an MCP client's config",
    details:
      "Each secret is stored as an asset. The result says what became of each server and why. " +
      "A server that is already registered is never changed, nor is the config without --replace, so it is safe to run again.",
  },
  effect: "writes",
  code: "AgentHubMcpImport",
  args: {
    file: {
      type: "positional",
      description: "The client's config file, or - for stdin (default: the user config of --client)",
    },
    client: { type: "enum", options: appNames, description: "Whose config it is (default: as its path or fields say)" },
    only: { type: "string", multiple: true, valueHint: "name", description: "Import just the server of this name" },
    set: {
      type: "string",
      multiple: true,
      valueHint: "placeholder=value",
      description: "Fill in a placeholder, such as input:token or workspaceFolder; the value may be env.NAME",
    },
    replace: {
      type: "boolean",
      description: "Replace the imported entries with one for the whole folder, and keep a copy of the config",
    },
    name: { type: "string", description: `What --replace calls that entry (default: ${folderEntryName})` },
    ...dryRunFlag,
    ...folderFlags,
  },
  examples: [
    "uip agenthub mcp import --client claude-desktop --replace --folder-path Shared",
    "uip agenthub mcp import --client codex --folder-path Shared",
    "uip agenthub mcp import ~/.cursor/mcp.json --folder-path Shared --dry-run",
    "uip agenthub mcp import .vscode/mcp.json --set input:github-token=env.GITHUB_TOKEN --folder-path Shared",
  ],
  async run(invocation) {
    const { args, profile, progress } = invocation;
    const { readEntries } = await import("../../../client/desktop/entries.ts");
    const { importEntries } = await import("../../../client/desktop/import.ts");
    const given = await givenValues(args.set ?? []);
    const file = args.file ?? (args.client && apps[args.client].configFile(thisComputer()));
    if (!file) throw missingInput("No config was named.", "Pass its path, or --client.");
    const { replace, name = folderEntryName } = args;
    if (args.name !== undefined && !(replace && name.trim()))
      throw missingInput("--name needs a name, and --replace.", "It names the entry that --replace writes.");
    if (replace && file === "-") throw conflictingInput("--replace", "a config on stdin");
    if (replace) requireSavedLogin(profile);
    const entries = await readEntries(file, args.client);
    const wanted = chosen(entries, args.only);

    const dryRun = args["dry-run"] ?? false;
    const folder = await connectToFolder(invocation);
    if (replace) requireHub(folder.client, "--replace");
    progress("Importing servers");
    const { items, writes } = await importEntries(wanted, { ...folder, profile, given, dryRun });
    const instructions = nextSteps(items, entries[0]?.client, replace);
    const columns = ["name", "status", "slug", "reason"];
    if (!replace)
      return dryRun
        ? { ...dryRunOutcome(writes, { items }), instructions }
        : { data: { items }, instructions, columns };

    const { movedIn, replaceMoved } = await import("./replace.ts");
    const replacement = { file, name, entries: wanted, items };
    const moved = movedIn(replacement).map((entry) => entry.name);
    if (dryRun) return { ...dryRunOutcome(writes, { items, entry: name, moved }), instructions };
    const { data, steps } = await replaceMoved(invocation, folder, replacement);
    return { data: { items, ...data }, instructions: [...steps, instructions].filter(Boolean).join("\n"), columns };
  },
});

async function givenValues(settings: string[]): Promise<GivenValues> {
  const given: GivenValues = new Map();
  for (const setting of settings) {
    const [, name, value] = /^(?:\$\{)?([^={}]+)\}?=(.*)$/s.exec(setting) ?? [];
    if (name === undefined || value === undefined) {
      throw new Failure("invalid_argument", "--set takes placeholder=value.", {
        instructions: "For example: --set input:github-token=env.GITHUB_TOKEN",
      });
    }
    given.set(name, value && (await secretValue(value, `--set ${name}`)));
  }
  return given;
}

function chosen(entries: ConfigEntry[], only: string[] = []): ConfigEntry[] {
  const names = entries.map(({ name }) => name);
  const missing = only.find((name) => !names.includes(name));
  if (missing === undefined) return entries.filter(({ name }) => only.length === 0 || only.includes(name));
  throw new Failure("invalid_argument", `The config has no server named '${missing}'.${didYouMean(missing, names)}`, {
    instructions: `It has: ${[...new Set(names)].join(", ")}.`,
  });
}

function nextSteps(items: Imported[], client: ConfigEntry["client"], wereStarted = false): string | undefined {
  const skipped = items.filter(({ status }) => status === "skipped").map(({ name }) => name);
  const steps = items.flatMap(({ name, nextCommand }) => (nextCommand ? `Sign in to ${name}: ${nextCommand}` : []));
  if (skipped.length > 0) steps.unshift(`Skipped, each for the reason given: ${skipped.join(", ")}.`);
  const imported = items.filter(({ status }) => status === "imported");
  const unlisted = items.filter(
    ({ status, type }) => status === "needs-sign-in" || (status === "imported" && type === "command" && !wereStarted),
  );
  if (unlisted.length > 0) {
    steps.push(
      `The folder's URL lists only stored tools: run 'uip agenthub mcp refresh-tools <slug> --wait', after any sign-in, for ${unlisted.map(({ slug }) => slug).join(", ")}.`,
    );
  }
  if (imported.some(({ type }) => type === "command")) {
    steps.push(
      "Stdio servers do not get the client's roots or this shell's other variables. If one needs them, pass them with 'uip agenthub mcp update --arg' or '--env'.",
    );
  }
  if (imported.length > 0 && [undefined, "claude-desktop", "cursor", "vscode"].includes(client)) {
    steps.push(
      "Servers and tools that you switched off in the client's settings may be on again. Switch them off with 'uip agenthub mcp-tools disable'.",
    );
  }
  return steps.join("\n") || undefined;
}

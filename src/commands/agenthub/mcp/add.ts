import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { confinementFromFlags } from "../../../api/confinement.ts";
import { runtimeFlag } from "../../../api/package.ts";
import type { Pairs } from "../../../api/pairs.ts";
import { packageRoutes } from "../../../api/routes/packages.ts";
import { headersFromFlags, httpFlags, launchFlags, variablesFromFlags } from "../../../api/shared-flags.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireHub } from "../../../client/client.ts";
import type { SourceAndListing } from "../../../client/packages/sources.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { ways } from "../../../packages/server-json.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { serverLabels } from "./labels.ts";
import { nextSteps } from "./next-steps.ts";
import { binFlag, installTimeout, setFlag, sha256Flag, valuesFromFlags } from "./package-input.ts";
import { commonFlags } from "./server-input.ts";

const { command: _command, arg: _arg, ...programFlags } = launchFlags;
const { version: _version, ...serverFlags } = commonFlags;

export default defineCommand({
  meta: {
    description: "Install a server, start it once and register it",
    details:
      "The source is an npm package (name[@version]), an .mcpb bundle, a registry's server.json, or a remote server's URL. " +
      "A package needs no Node, and is kept in the hub at an exact version. Secrets become assets. " +
      "If the server does not start, nothing is saved.",
  },
  effect: "runs",
  code: "AgentHubMcpAdd",
  args: {
    source: { type: "positional", required: true, description: "An npm package, a file or a URL" },
    args: { type: "positional", multiple: true, description: "The server's own arguments, after --" },
    ...serverFlags,
    name: { type: "string", description: "The display name (default: from the source)" },
    slug: { type: "string", description: "The last part of its URL (default: the name, slugified)" },
    ...setFlag,
    ...binFlag,
    ...runtimeFlag,
    ...sha256Flag,
    use: { type: "enum", options: ways, description: "Which entry of a server.json (default: the first of these)" },
    header: httpFlags.header,
    ...programFlags,
    ...folderFlags,
  },
  extraArgsHint: "Put the server's own arguments after --.",
  examples: [
    "uip agenthub mcp add @modelcontextprotocol/server-filesystem --folder-path Shared -- ~/notes",
    "uip agenthub mcp add weather.mcpb --set api_key=env.WEATHER_KEY --folder-path Shared",
    "uip agenthub mcp add server.json --folder-path Shared",
    "uip agenthub mcp add https://docs.example.com/mcp --folder-path Shared",
  ],
  async run(invocation) {
    const { args, progress } = invocation;
    const { readSource } = await import("../../../client/packages/sources.ts");
    const { deliver } = await import("../../../client/packages/deliver.ts");
    const given = await readSource(args.source, args);
    const { source, listing } = given;
    const { type = "command", inputs = [] } = listing ?? {};
    refuseUnfitFlags(args, given);
    const folder = await connectToFolder(invocation);
    const { client, folderKey } = folder;
    requireHub(client, "This command");

    const env: Pairs = JSON.parse(variablesFromFlags(args.env) ?? "{}");
    const headers: Pairs = JSON.parse(headersFromFlags(args.header) ?? "{}");
    const { answers, userConfig } = splitSettings(given, await valuesFromFlags(args.set), { ...env, ...headers });
    const filled = listing?.fill(answers) ?? {};

    await using delivered = source && (await deliver(client, source, { program: args.bin, userConfig }, invocation));
    const words = [...(filled.arguments ?? []), ...(args.args ?? [])];
    const own =
      type === "remote"
        ? { uri: filled.uri, headers: { ...filled.headers, ...headers } }
        : {
            command: filled.command ?? args.bin ?? delivered?.programs[0],
            arguments: client.embedded ? words.map(absoluteIfRelative) : words,
            environmentVariables: { ...filled.environmentVariables, ...env },
            cwd: args.cwd,
            ...confinementFromFlags(args),
            package: delivered?.package,
            runtime: args.runtime,
            userConfig: Object.keys(userConfig).length > 0 ? userConfig : undefined,
          };
    const about = listing ?? delivered;
    const name = args.name ?? about?.title;
    const description = args.description ?? about?.description;
    const server = {
      name,
      slug: args.slug,
      description,
      pinTools: args["pin-tools"],
      isolation: args.isolation,
      ...own,
    };
    const secrets = inputs.flatMap(({ key, sensitive }) => (sensitive && answers[key]) || []);

    progress(`Starting ${name}`);
    const added = await client.send(packageRoutes.add, { folderKey, body: { type, server, secrets } }, installTimeout);
    for (const warning of added.warnings ?? []) invocation.log.warn(warning);
    return { data: added, instructions: await nextSteps(invocation, folder, added), labels: serverLabels };
  },
});

/** `answers` fill in a server.json. The rest of `--set` is `userConfig`, for a bundle. */
function splitSettings(
  { source, listing }: SourceAndListing,
  set: Pairs,
  variablesAndHeaders: Pairs,
): { answers: Pairs; userConfig: Pairs } {
  if (!listing) return { answers: {}, userConfig: set };
  const isAsked = (key: string): boolean => listing.inputs.some((input) => input.key === key);
  const answers = Object.fromEntries(Object.entries(variablesAndHeaders).filter(([key]) => isAsked(key)));
  const userConfig: Pairs = {};
  // A bundle that a server.json names may ask for settings of its own.
  const namesBundle = source && !("spec" in source);
  for (const [key, value] of Object.entries(set)) {
    if (namesBundle && !isAsked(key)) userConfig[key] = value;
    else answers[key] = value;
  }
  return { answers, userConfig };
}

function refuseUnfitFlags(args: Record<string, unknown>, { source, listing }: SourceAndListing): void {
  const isBareBundle = source && !("spec" in source) && !listing;
  const unfit = [
    ...(listing?.type === "remote" ? ["args", ...Object.keys(programFlags)] : ["header"]),
    ...(source ? [] : ["bin", "runtime"]),
    ...(isBareBundle ? [] : ["sha256"]),
  ];
  const name = unfit.find((one) => [args[one] ?? []].flat().length > 0);
  if (!name) return;
  throw new Failure("invalid_argument", `${name === "args" ? "An argument" : `--${name}`} does not fit this source.`, {
    instructions: "Leave it out.",
  });
}

/** The server runs in a directory of its own, where `./notes` would mean something else. */
function absoluteIfRelative(argument: string): string {
  return /^\.\.?(?:[\\/]|$)/.test(argument) && existsSync(argument) ? resolve(argument) : argument;
}

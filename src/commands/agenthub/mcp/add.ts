import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { confinementFromFlags } from "../../../api/confinement.ts";
import { type Input, runtimeFlag } from "../../../api/package.ts";
import type { Pairs } from "../../../api/pairs.ts";
import { packageRoutes } from "../../../api/routes/packages.ts";
import { headersFromFlags, httpFlags, launchFlags, variablesFromFlags } from "../../../api/shared-flags.ts";
import { defineCommand } from "../../../cli/command.ts";
import { requireHub } from "../../../client/client.ts";
import { Failure } from "../../../diagnostics/failure.ts";
import { ways } from "../../../packages/server-json.ts";
import { connectToFolder, folderFlags } from "../../scope/folder.ts";
import { serverLabels } from "./labels.ts";
import { nextSteps } from "./next-steps.ts";
import { binFlag, patiently, setFlag, sha256Flag, valuesFromFlags } from "./package-input.ts";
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
    const { offerOf } = await import("../../../client/packages/sources.ts");
    const { deliver } = await import("../../../client/packages/deliver.ts");
    const { source, listing } = await offerOf(args.source, args);
    const { type = "command", inputs = [] } = listing ?? {};
    const unfit = [
      ...(type === "remote" ? ["args", ...Object.keys(programFlags)] : ["header"]),
      ...(source ? [] : ["bin", "runtime"]),
      ...(source && !("spec" in source) && !listing ? [] : ["sha256"]),
    ];
    refuseFlags(args, unfit);
    const folder = await connectToFolder(invocation);
    const { client, folderKey } = folder;
    requireHub(client, "This command");

    const env: Pairs = JSON.parse(variablesFromFlags(args.env) ?? "{}");
    const headers: Pairs = JSON.parse(headersFromFlags(args.header) ?? "{}");
    const values = await valuesFromFlags(args.set);
    // A bundle that a server.json names may ask for settings of its own.
    const isListed = ([key]: [string, string]): boolean =>
      !!listing && (!source || "spec" in source || has(inputs, key));
    const userConfig = Object.fromEntries(Object.entries(values).filter((pair) => !isListed(pair)));
    const answers = Object.fromEntries([
      ...Object.entries({ ...env, ...headers }).filter(([key]) => has(inputs, key)),
      ...Object.entries(values).filter(isListed),
    ]);
    const filled = listing?.fill(answers) ?? {};

    await using delivered = source && (await deliver(client, source, { program: args.bin, userConfig }, invocation));
    const words = [...(filled.arguments ?? []), ...(args.args ?? [])];
    const own =
      type === "remote"
        ? { uri: filled.uri, headers: { ...filled.headers, ...headers } }
        : {
            command: filled.command ?? args.bin ?? delivered?.programs[0],
            arguments: client.embedded ? words.map(anchored) : words,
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
    const added = await client.send(packageRoutes.add, { folderKey, body: { type, server, secrets } }, patiently);
    for (const warning of added.warnings ?? []) invocation.log.warn(warning);
    return { data: added, instructions: await nextSteps(invocation, folder, added), labels: serverLabels };
  },
});

function has(inputs: Input[], key: string): boolean {
  return inputs.some((input) => input.key === key);
}

function refuseFlags(args: Record<string, unknown>, names: string[]): void {
  const name = names.find((one) => [args[one] ?? []].flat().length > 0);
  if (!name) return;
  throw new Failure("invalid_argument", `${name === "args" ? "An argument" : `--${name}`} does not fit this source.`, {
    instructions: "Leave it out.",
  });
}

/** The server runs in a directory of its own, where `./notes` would mean something else. */
function anchored(argument: string): string {
  return /^\.\.?(?:[\\/]|$)/.test(argument) && existsSync(argument) ? resolve(argument) : argument;
}

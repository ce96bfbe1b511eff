// The `manifest.json` of an MCP bundle (.mcpb), and the command line that it describes.

import { homedir } from "node:os";
import { isAbsolute, join, sep } from "node:path";
import * as v from "valibot";
import type { Input } from "../api/package.ts";
import type { Pairs } from "../api/pairs.ts";
import { text, validate } from "../api/schema.ts";
import { Failure } from "../diagnostics/failure.ts";
import { openPayload } from "../files/payload.ts";
import { itemsOf, valueFor } from "./inputs.ts";
import { type Platform, platformName } from "./platform.ts";

const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const strings = v.array(v.string());

const launch = v.object({
  command: text(1, 4000),
  args: v.nullish(v.array(scalar)),
  env: v.nullish(v.record(v.string(), scalar)),
});

const userConfig = v.object({
  type: v.picklist(["string", "number", "boolean", "directory", "file"]),
  title: v.nullish(v.string()),
  description: v.nullish(v.string()),
  required: v.nullish(v.boolean()),
  sensitive: v.nullish(v.boolean()),
  multiple: v.nullish(v.boolean()),
  default: v.nullish(v.union([scalar, v.array(scalar)])),
  min: v.nullish(v.number()),
  max: v.nullish(v.number()),
});

/** What `pack` notes under `_meta.uip`. */
const packNotes = v.object({
  /** Each `bin` of the npm package. The first is the one that `mcp_config` runs. */
  programs: v.record(v.string(), launch),
  /** The packages whose install scripts were not run. */
  skippedScripts: strings,
  /** Set if the files work on only one platform. */
  platform: v.optional(v.string()),
});

const manifestSchema = v.object({
  name: text(1, 214),
  display_name: v.nullish(v.string()),
  version: text(1, 256),
  description: v.nullish(v.string()),
  server: v.object({
    type: v.picklist(["node", "python", "binary", "uv"]),
    entry_point: v.string(),
    mcp_config: v.nullish(
      v.object({ ...launch.entries, platform_overrides: v.nullish(v.record(v.string(), v.partial(launch))) }),
    ),
  }),
  compatibility: v.nullish(v.object({ platforms: v.nullish(strings) })),
  user_config: v.nullish(v.record(v.string(), userConfig)),
  _meta: v.nullish(v.object({ uip: v.optional(packNotes) })),
});

export type Manifest = v.InferOutput<typeof manifestSchema>;
export type PackNotes = v.InferOutput<typeof packNotes>;

export function parseManifest(json: string): Manifest {
  const payload = openPayload(json, "The bundle's manifest.json");
  try {
    // The round trip turns raw numbers such as 1.0 into plain ones.
    return validate(manifestSchema, JSON.parse(JSON.stringify(payload.value)));
  } catch (error) {
    throw payload.locate(error);
  }
}

export function refuseOtherPlatform({ name, compatibility, _meta }: Manifest, platform: Platform): void {
  const [systems, packedFor, wanted] = [compatibility?.platforms ?? [], _meta?.uip?.platform, platformName(platform)];
  if (packedFor ? packedFor === wanted : systems.length === 0 || systems.includes(platform.os)) return;
  const message = `The bundle is for ${packedFor ?? systems.join(" and ")}, and the hub's platform is ${wanted}.`;
  throw new Failure("invalid_argument", message, {
    instructions: _meta?.uip
      ? `Pack it again: uip agenthub mcp pack ${name} --platform ${wanted} --out <file>`
      : "Get the bundle for that platform from its maker.",
  });
}

export function inputsOf({ user_config }: Manifest): Input[] {
  return Object.entries(user_config ?? {}).map(([key, config]) => ({
    key,
    type: config.type,
    description: config.description ?? config.title ?? undefined,
    required: config.required ?? undefined,
    sensitive: config.sensitive ?? undefined,
    multiple: config.multiple ?? undefined,
    default: [config.default ?? []].flat().join("\n") || undefined,
    min: config.min ?? undefined,
    max: config.max ?? undefined,
  }));
}

/** The names that a server's `command` may have. The first is the default. */
export function programsOf({ name, _meta }: Manifest): string[] {
  return _meta?.uip ? Object.keys(_meta.uip.programs) : [name];
}

interface CommandLine {
  command: string;
  args: string[];
  env: Pairs;
}

/** How to start one of a bundle's programs on this machine, once its files are in `directory`. */
export function commandLineOf(manifest: Manifest, program: string, directory: string, values: Pairs): CommandLine {
  const { type, entry_point: entry, mcp_config: config } = manifest.server;
  const declared = manifest._meta?.uip?.programs[program] ?? config ?? impliedLaunch(type, entry);
  const override = config?.platform_overrides?.[process.platform];
  const home = homedir();
  const places = new Map([
    ["__dirname", directory],
    ["HOME", home],
    ["DESKTOP", join(home, "Desktop")],
    ["DOCUMENTS", join(home, "Documents")],
    ["DOWNLOADS", join(home, "Downloads")],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  const withPlaces = (template: string): string =>
    template.replace(placeholder, (whole, name: string) => places.get(name) ?? whole);
  const inputs = new Map(inputsOf(manifest).map((input) => [`user_config.${input.key}`, input]));
  const itemsFor = (input: Input): string[] =>
    itemsOf(input, valueFor({ ...input, default: input.default && withPlaces(input.default) }, values));
  // One pass, so that a user's value is never read as a template.
  const fill = (template: string): string =>
    template.replace(placeholder, (whole, name: string) => {
      const input = inputs.get(name);
      return input ? itemsFor(input).join(",") : withPlaces(whole);
    });
  const inputAlone = (template: string): Input | undefined => inputs.get(/^\$\{(.+)\}$/.exec(template)?.[1] ?? "");

  const args = (override?.args ?? declared.args ?? []).flatMap((template, index, all) => {
    const input = inputAlone(template);
    if (!input) return template === entry ? join(directory, entry) : fill(template);
    // A flag whose value was dropped would take the next argument for it.
    return !input.multiple && all[index - 1]?.startsWith("-") ? fill(template) : itemsFor(input);
  });
  const env = Object.entries(override?.env ?? declared.env ?? {})
    .filter(([, template]) => !inputAlone(template) || fill(template))
    .map(([name, template]) => [name, fill(template)]);
  const command = fill(override?.command ?? declared.command);
  const isInside = !isAbsolute(command) && (/[\\/]/.test(command) || command === entry);
  return { command: isInside ? join(directory, command) : command, args, env: Object.fromEntries(env) };
}

const placeholder = /\$\{([^{}]+)\}/g;

/** A placeholder for the bundle's own directory. */
export const ownDirectory = `\${__dirname}`;

function impliedLaunch(type: Manifest["server"]["type"], entry: string): v.InferOutput<typeof launch> {
  if (type === "uv") return { command: "uv", args: ["run", "--directory", ownDirectory, entry] };
  return type === "binary" ? { command: entry } : { command: type, args: [entry] };
}

/** Advice for a server that fails, if some of its packages have install scripts. Those are never run. */
export function skippedScriptsAdvice(packages: string[] = []): string | undefined {
  if (packages.length === 0) return undefined;
  return (
    `The install script of ${packages.slice(0, 5).join(", ")} was not run, and it may need that. ` +
    "Install it with npm where there is Node, then bundle that with 'mcpb pack', or register it with 'uip agenthub mcp create command'."
  );
}

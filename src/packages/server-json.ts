// The `server.json` of the MCP registry: the ways to get one server, and what each asks its user for.

import * as v from "valibot";
import type { Input } from "../api/package.ts";
import type { Pairs } from "../api/pairs.ts";
import { text, validate } from "../api/schema.ts";
import { Failure } from "../diagnostics/failure.ts";
import { isRawNumber, isRecord } from "../formats/json.ts";
import { checkInputs, itemsOf, refuseUnknownInputs, valueFor } from "./inputs.ts";
import { shortName, summaryOf } from "./names.ts";

const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));

const inputFields = {
  description: v.optional(v.string()),
  format: v.optional(v.string()),
  isRequired: v.optional(v.boolean()),
  isSecret: v.optional(v.boolean()),
  isRepeated: v.optional(v.boolean()),
  default: v.optional(scalar),
  value: v.optional(scalar),
  choices: v.optional(v.array(scalar)),
};
const variables = v.optional(v.record(v.string(), v.object(inputFields)));

/** An argument, a variable or a header. */
const slot = v.object({
  ...inputFields,
  type: v.optional(v.string()),
  name: v.optional(v.string()),
  valueHint: v.optional(v.string()),
  variables,
});
const slots = v.optional(v.array(slot), []);

const packageSchema = v.object({
  registryType: v.string(),
  registryBaseUrl: v.optional(v.string()),
  identifier: text(1, 2000),
  version: v.optional(v.string()),
  fileSha256: v.optional(v.string()),
  transport: v.optional(v.object({ type: v.string() })),
  runtimeArguments: slots,
  packageArguments: slots,
  environmentVariables: slots,
});

const serverJsonSchema = v.object({
  name: text(1, 200),
  title: v.optional(v.string()),
  description: v.optional(v.string()),
  packages: v.optional(v.array(packageSchema), []),
  remotes: v.optional(v.array(v.object({ url: v.string(), headers: slots, variables })), []),
});

type Slot = Partial<v.InferOutput<typeof slot>>;
type ListedPackage = v.InferOutput<typeof packageSchema>;

/** In the order of preference: the first three need nothing installed. */
export const ways = ["npm", "mcpb", "remote", "pypi", "oci", "nuget"] as const;

export type Way = (typeof ways)[number];

/** A package that must be brought to the hub. */
export type Origin = { spec: string; registry?: string } | { url: string; sha256?: string };

export interface RegistryEntry {
  title: string;
  description: string;
  type: "command" | "remote";
  origin?: Origin;
  inputs: Input[];
  /** The server's own fields. Throws a Failure if a value is missing or bad. */
  fill(values: Pairs): Filled;
}

interface Filled {
  command?: string;
  arguments?: string[];
  environmentVariables?: Pairs;
  uri?: string;
  headers?: Pairs;
}

export function readServerJson(json: unknown, asked?: Way): RegistryEntry {
  if (isRecord(json) && ("mcpServers" in json || "manifest_version" in json)) {
    const isConfig = "mcpServers" in json;
    const what = isConfig ? "an MCP client's config" : "a bundle's manifest";
    throw new Failure("invalid_argument", `This is ${what}, not a server.json.`, {
      instructions: isConfig ? "Register its servers with 'uip agenthub mcp import'." : "Give the .mcpb file itself.",
    });
  }
  // The registry's API wraps it.
  const unwrapped = isRecord(json) && isRecord(json.server) ? json.server : json;
  const { name, title, description, packages, remotes } = validate(serverJsonSchema, modernized(unwrapped));
  const runnable = packages.filter(({ transport }) => (transport?.type ?? "stdio") === "stdio");
  const packageFor = (way?: Way): ListedPackage | undefined => runnable.find((one) => one.registryType === way);
  const offered = ways.filter((way) => (way === "remote" ? remotes.length > 0 : packageFor(way)));
  const way = offered.find((one) => one === (asked ?? one));
  const [listed, remote] = [packageFor(way), way === "remote" ? remotes[0] : undefined];
  const about = {
    title: title && title.length >= 3 ? title.slice(0, 100) : shortName(name),
    description: summaryOf(description),
  };

  if (listed) return { ...about, type: "command", origin: originOf(listed), ...form((own) => launchOf(listed, own)) };
  if (remote) {
    const fields = (own: Form): Filled => ({
      uri: own.itemsOf({ value: remote.url, variables: remote.variables, isRequired: true }, "url")[0],
      headers: own.pairsOf(remote.headers),
    });
    return { ...about, type: "remote", ...form(fields) };
  }
  if (offered.length > 0) {
    throw new Failure("invalid_argument", `${name} has no ${asked} entry.`, {
      instructions: `Choose from: ${offered.join(", ")}.`,
    });
  }
  const listedAs = packages.map(
    ({ registryType, transport }) => `'${registryType}' over '${transport?.type ?? "stdio"}'`,
  );
  throw new Failure(
    "invalid_argument",
    `${name} has no entry that can be run. It lists ${listedAs.join(", ") || "none"}.`,
    {
      instructions: `An entry must be one of ${ways.join(", ")}, and a package must speak stdio. Or start it yourself, and add its URL.`,
    },
  );
}

function originOf({
  registryType,
  registryBaseUrl,
  identifier,
  version,
  fileSha256,
}: ListedPackage): Origin | undefined {
  if (registryType === "npm") {
    // The public registry is reached through whatever mirror .npmrc names.
    const isPublic = /^(?:https?:\/\/)?(?:[\w.]+\.)?npmjs\.(?:org|com)\/?$/.test(registryBaseUrl || "npmjs.org");
    return {
      spec: version ? `${identifier}@${version}` : identifier,
      registry: isPublic ? undefined : registryBaseUrl,
    };
  }
  if (registryType !== "mcpb") return undefined;
  if (fileSha256) return { url: identifier, sha256: fileSha256 };
  throw new Failure("invalid_argument", "Its bundle has no fileSha256, so the download could not be checked.");
}

function launchOf(listed: ListedPackage, own: Form): Filled {
  const { registryType, identifier, version } = listed;
  const environmentVariables = own.pairsOf(listed.environmentVariables);
  const args = own.argumentsOf(listed.packageArguments);
  // An npm package's runtime arguments are for npx, which is not used.
  if (registryType === "npm" || registryType === "mcpb") return { arguments: args, environmentVariables };
  const runtime = own.argumentsOf(listed.runtimeArguments);
  const pinned = version ? `${identifier}@${version}` : identifier;
  const image = version && !/[:@][^/]*$/.test(identifier) ? `${identifier}:${version}` : identifier;
  const passed = Object.keys(environmentVariables).flatMap((name) => ["-e", name]);
  const [command, ...start] =
    registryType === "oci"
      ? ["docker", "run", "-i", "--rm", ...passed, ...runtime.filter((word, at) => at > 0 || word !== "run"), image]
      : registryType === "pypi"
        ? ["uvx", ...runtime, pinned]
        : ["dnx", ...runtime, pinned, "--yes", "--"];
  return { command, arguments: [...start, ...args], environmentVariables };
}

/** Runs `fields` once with no values, to learn what it asks for. */
function form(fields: (form: Form) => Filled): Pick<RegistryEntry, "inputs" | "fill"> {
  const blank = new Form({});
  fields(blank);
  const inputs = [...blank.inputs.values()];
  return {
    inputs,
    fill(values) {
      refuseUnknownInputs(inputs, values);
      checkInputs(inputs, values);
      return fields(new Form(values));
    },
  };
}

/** Fills slots with the user's values, and notes each input that it looks for. */
class Form {
  readonly inputs = new Map<string, Input>();

  constructor(private readonly values: Pairs) {}

  pairsOf(named: Slot[]): Pairs {
    return Object.fromEntries(
      named.flatMap(({ name = "", ...rest }) => this.itemsOf(rest, name).map((value) => [name, value])),
    );
  }

  argumentsOf(args: Slot[]): string[] {
    return args.flatMap((argument, index) => {
      const { type, name, valueHint, format } = argument;
      if (type !== "named" || !name) return this.itemsOf(argument, valueHint ?? name ?? `argument${index + 1}`);
      const flag = name.startsWith("-") ? name : `--${name}`;
      const items = this.itemsOf(argument, name.replace(/^-+/, ""));
      if (format === "boolean") return items.includes("true") ? [flag] : [];
      return items.flatMap((item) => [flag, item]);
    });
  }

  /** Empty if it is optional, and has no value or lacks a part of it. */
  itemsOf(slot: Slot, key: string): string[] {
    if (slot.value === undefined) return this.#ask(slot, key);
    let isWhole = true;
    const filled = slot.value.replace(/(?<!\$)\{([\w.-]+)\}/g, (whole, name: string) => {
      // Many files use a placeholder in a secret without declaring it.
      const declared = slot.variables?.[name] ?? (slot.isSecret || slot.isRequired ? {} : undefined);
      if (!declared) return whole;
      const { description, isRequired, isSecret } = slot;
      const [value] = this.itemsOf({ description, isRequired, isSecret, ...declared, variables: undefined }, name);
      isWhole &&= value !== undefined;
      return value ?? "";
    });
    return isWhole ? [filled] : [];
  }

  #ask({ description, format, isRequired, isSecret, isRepeated, choices, ...rest }: Slot, key: string): string[] {
    const input: Input = {
      key,
      type: format === "number" || format === "boolean" ? format : format === "filepath" ? "file" : "string",
      description,
      required: isRequired,
      sensitive: isSecret,
      multiple: isRepeated,
      default: rest.default,
      choices,
    };
    this.inputs.set(key, input);
    return itemsOf(input, valueFor(input, this.values));
  }
}

/** Older files use snake_case, and have `registry_name` and `name` in a package. Nulls count as left out. */
function modernized(value: unknown, areKeysNames = false): unknown {
  if (Array.isArray(value)) return value.map((item) => modernized(item));
  if (isRawNumber(value)) return Number(value.rawJSON);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value)
    .filter(([, member]) => member !== null)
    .map(([key, member]) => [
      areKeysNames ? key : key.replace(/(?<=.)_(.)/g, (_, letter: string) => letter.toUpperCase()),
      modernized(member, !areKeysNames && key === "variables"),
    ]);
  const renamed = Object.fromEntries(entries);
  if (!renamed.registryName) return renamed;
  const registryType = renamed.registryName === "docker" ? "oci" : renamed.registryName;
  return { registryType, identifier: renamed.name, ...renamed };
}

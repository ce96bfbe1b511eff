import { basename, resolve } from "node:path";
import type { Flags, FlagValues } from "../../api/flags.ts";
import type { Outcome } from "../../cli/command.ts";
import { requireYes, yesFlag } from "../../cli/confirm.ts";
import { type App, appNames, apps, thisComputer } from "../../client/desktop/apps.ts";
import { usesEnvironment } from "../../client/logins.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { uipHome } from "../../files/home.ts";
import { selfCommand } from "../../self.ts";

export const installFlags = {
  client: { type: "enum", options: appNames, required: true, description: "The MCP client to set up" },
  name: { type: "string", description: "What the client calls the server" },
  "config-file": { type: "string", valueHint: "path", description: "Edit this file, not the client's user config" },
  force: {
    type: "boolean",
    description: "Replace the command or URL of an entry with this name, and keep its other fields",
  },
  yes: { ...yesFlag.yes, description: "Confirm that --force removes an entry's headers, OAuth settings or variables" },
  print: { type: "boolean", description: "Show the entry, and change nothing" },
} as const satisfies Flags;

export const uninstallFlags = {
  client: { ...installFlags.client, description: "The MCP client to remove it from" },
  name: installFlags.name,
  "config-file": installFlags["config-file"],
  yes: { ...yesFlag.yes, description: "Confirm the removal of an entry that uip did not write, or that you added to" },
} as const satisfies Flags;

interface Launched {
  /** What follows `uip`. */
  words: string[];
  profile: string;
  env?: Record<string, string | undefined>;
}

type Installation = { defaultName: string } & (Launched | { url: string });

/** Adds uip, or a server's URL, to an MCP client's config. */
export async function install(flags: FlagValues<typeof installFlags>, installation: Installation): Promise<Outcome> {
  const app = apps[flags.client];
  const { title, defaults } = app;
  const { name = installation.defaultName, force = false } = flags;
  if (name.trim() === "") {
    throw new Failure("invalid_argument", "--name is empty.", { instructions: "Give it a name, or leave it out." });
  }
  const path = resolve(flags["config-file"] ?? app.configFile(thisComputer()));
  const { entry, notes } =
    "url" in installation ? urlEntry(app, installation.url) : launchEntry(app, installation, path);

  const { putEntry, readOrBlank } = await import("../../client/desktop/put-entry.ts");
  // --print is the way out when a file cannot be read.
  const existing = await readOrBlank(path).catch((error) => (flags.print ? undefined : Promise.reject(error)));
  const isToml = flags.client === "codex";
  if (existing && isToml !== (existing.format === "toml")) {
    throw new Failure(
      "invalid_argument",
      `${title} reads ${isToml ? "a .toml file" : "JSON"}, and ${path} is not that.`,
      {
        instructions: "Check --client and --config-file.",
      },
    );
  }
  const section = app.section(basename(path), existing?.value ?? {});
  const confirm = (removed: string[]): void => requireYes(flags, `removes ${removed.join(", ")} from '${name}'`);
  const outcome = flags.print
    ? { status: "printed" }
    : await putEntry({ path, section, name, entry, defaults, force, confirm });
  const config = [...section, name].reduceRight<object>((inner, key) => ({ [key]: inner }), { ...entry, ...defaults });
  const steps = [
    flags.print ? `Merge 'config' into ${path}, and restart ${title}.` : `Restart ${title} to load '${name}'.`,
    ...notes,
  ];
  return {
    data: {
      client: flags.client,
      configFile: path,
      name,
      ...outcome,
      config: isToml ? Bun.TOML.stringify(config) : config,
    },
    instructions: steps.filter(Boolean).join(" "),
    verbatim: ["config"],
  };
}

/** Removes an entry from an MCP client's config. */
export async function uninstall(flags: FlagValues<typeof uninstallFlags>, name: string): Promise<Outcome> {
  const app = apps[flags.client];
  const path = resolve(flags["config-file"] ?? app.configFile(thisComputer()));
  const { readOrBlank, removeEntry } = await import("../../client/desktop/put-entry.ts");
  const config = await readOrBlank(path);
  const section = app.section(basename(path), config.value);
  const { status, others } = await removeEntry(config, section, name, (loss) => requireYes(flags, `removes ${loss}`));
  return {
    data: { client: flags.client, configFile: path, name, status },
    instructions:
      status === "removed"
        ? `Restart ${app.title} to unload '${name}'.`
        : `It has no entry '${name}'.${others.length > 0 ? ` --name takes one of: ${others.join(", ")}.` : ""}`,
  };
}

/** A client does not have this shell's variables. */
export function requireSavedLogin(profile: string): void {
  if (!usesEnvironment(profile)) return;
  throw new Failure("configuration_error", "The login is in environment variables, which the client will not have.", {
    instructions: "Save one with 'uip login … --profile <name>', and pass that --profile here.",
  });
}

interface Entry {
  entry: Record<string, unknown>;
  /** Sentences for the user. One that does not apply is falsy. */
  notes: (string | false | undefined)[];
}

/** The client lacks this shell's PATH and variables, so the entry names the executable, UIP_HOME and the profile. */
export function launchEntry(app: App, { words, profile, env }: Launched, path: string): Entry {
  const { title } = app;
  const [command, ...args] = [...selfCommand(), ...words, "--profile", profile];
  return {
    entry: app.entry({ command, args, env: { UIP_HOME: uipHome(), ...env } }, basename(path)),
    notes: [
      usesEnvironment(profile) &&
        `${title} will not have the login in this shell's variables: save one with 'uip login'.`,
      process.env.UIP_HUB_KEY && `UIP_HUB_KEY is a secret and was left out: ${title} must get it from its environment.`,
    ],
  };
}

function urlEntry({ title, remoteEntry }: App, url: string): Entry {
  if (remoteEntry)
    return { entry: remoteEntry(url), notes: ["It signs in through the browser, and needs the hub to be running."] };
  throw new Failure("not_supported", `${title}'s config file cannot hold a URL.`, {
    instructions: `Leave --url out or, if the hub is on the internet, add ${url} as a custom connector in its settings.`,
  });
}

import { resolve } from "node:path";
import type { Flags, FlagValues } from "../../api/flags.ts";
import type { Outcome } from "../../cli/command.ts";
import { appNames, apps, thisComputer } from "../../client/desktop/apps.ts";
import { usesEnvironment } from "../../client/logins.ts";
import { Failure } from "../../diagnostics/failure.ts";
import { uipHome } from "../../files/home.ts";
import { selfCommand } from "../../self.ts";

export const installFlags = {
  client: { type: "enum", options: appNames, required: true, description: "The MCP client to set up" },
  name: { type: "string", description: "What the client calls the server" },
  "config-file": { type: "string", valueHint: "path", description: "Edit this file, not the client's user config" },
  force: { type: "boolean", description: "Replace a different entry of the same name" },
  print: { type: "boolean", description: "Show the entry, and change nothing" },
} as const satisfies Flags;

interface Installation {
  defaultName: string;
  /** What follows `uip`. */
  words: string[];
  profile: string;
  env?: Record<string, string | undefined>;
}

/** Adds uip to an MCP client's config. The client lacks the shell's PATH and variables, so the entry is explicit. */
export async function install(
  flags: FlagValues<typeof installFlags>,
  { defaultName, words, profile, env }: Installation,
): Promise<Outcome> {
  const { title, section, typed, configFile } = apps[flags.client];
  const { name = defaultName, force = false } = flags;
  if (name.trim() === "") {
    throw new Failure("invalid_argument", "--name is empty.", { instructions: "Give it a name, or leave it out." });
  }
  const path = resolve(flags["config-file"] ?? configFile(thisComputer()));
  const [command, ...args] = [...selfCommand(), ...words, "--profile", profile];
  const entry = { ...(typed && { type: "stdio" }), command, args, env: { UIP_HOME: uipHome(), ...env } };

  const { putEntry } = await import("../../client/desktop/config-file.ts");
  const status = flags.print ? "printed" : await putEntry({ path, section, name, entry, force });
  const steps = [
    flags.print ? `Merge 'config' into ${path}, and restart ${title}.` : `Restart ${title} to load '${name}'.`,
    usesEnvironment(profile) &&
      `${title} will not have the login in this shell's variables: save one with 'uip login'.`,
    process.env.UIP_HUB_KEY && `UIP_HUB_KEY is a secret and was left out: ${title} must get it from its environment.`,
  ];
  return {
    data: { client: flags.client, configFile: path, name, status, config: { [section]: { [name]: entry } } },
    instructions: steps.filter(Boolean).join(" "),
    verbatim: ["config"],
  };
}

import * as v from "valibot";
import { argumentsSchema, joinArguments } from "../arguments.ts";
import { confinementFieldNames, confinementFields, confinementFromFlags, confinementOf } from "../confinement.ts";
import { packageReference, runtimes } from "../package.ts";
import { variablesSchema } from "../pairs.ts";
import { text } from "../schema.ts";
import { launchFlags, variablesFromFlags } from "../shared-flags.ts";
import { defineServerType } from "./server-type.ts";

const hubOnly = ["cwd", ...confinementFieldNames, "package", "runtime", "userConfig"];

export const command = defineServerType({
  name: "command",
  wireValue: 1,
  summary: "Runs a stdio server as a supervised child",
  route: { path: "/command", evidence: "inferred" },
  executes: true,
  runsProgram: true,
  refresh: "job",
  fields: {
    command: v.pipe(text(1, 4000), v.description("The program to run")),
    arguments: v.optional(argumentsSchema),
    environmentVariables: v.optional(variablesSchema),
    cwd: v.optional(v.pipe(text(0, 4000), v.description("The working directory (hub only)"))),
    ...confinementFields,
    package: v.optional(v.pipe(packageReference, v.description("The package whose program command names (hub only)"))),
    runtime: v.optional(v.pipe(v.picklist(runtimes), v.description("What runs the package's JavaScript (hub only)"))),
    userConfig: v.optional(v.pipe(variablesSchema, v.description("The settings that its bundle asks for (hub only)"))),
  },
  kept: hubOnly,
  hubOnly,
  template: { command: "npx", arguments: "-y @modelcontextprotocol/server-everything", environmentVariables: "{}" },
  flags: launchFlags,
  example: "--name Everything --command npx --arg -y --arg @modelcontextprotocol/server-everything",
  fromFlags: (flags) => ({
    command: flags.command,
    arguments: flags.arg?.length ? joinArguments(flags.arg) : undefined,
    environmentVariables: variablesFromFlags(flags.env),
    cwd: flags.cwd,
    ...confinementFromFlags(flags),
  }),
  fromServer: (server) => ({
    command: server.command,
    arguments: server.arguments,
    environmentVariables: server.environmentVariables,
    cwd: server.cwd,
    ...confinementOf(server),
    package: server.package,
    runtime: server.runtime,
    userConfig: server.userConfig,
  }),
  toServer: (settings) => ({
    command: settings.command,
    arguments: joinArguments(settings.arguments ?? []),
    environmentVariables: JSON.stringify(settings.environmentVariables ?? {}),
    cwd: settings.cwd,
    ...confinementOf(settings),
    package: settings.package,
    runtime: settings.runtime,
    userConfig: settings.userConfig,
  }),
});

import type { Flags, FlagValues } from "../api/flags.ts";
import { logLevels } from "../diagnostics/log.ts";
import { toArgs } from "./command.ts";

const formats = ["json", "table", "yaml", "plain", "markdown"] as const;
const keyCases = ["camel", "pascal"] as const;

export type Format = (typeof formats)[number];
export type KeyCase = (typeof keyCases)[number];

/** Accepted by every command, in any position. A command's own flag of the same name wins. */
export const globalFlags = {
  output: { type: "enum", options: formats, valueHint: "format", description: "How to print the result" },
  "output-filter": { type: "string", valueHint: "jmespath", description: "Print only this part of Data" },
  "key-case": { type: "enum", options: keyCases, valueHint: "case", description: "How to spell the keys of Data" },
  profile: { type: "string", valueHint: "name", description: "Which stored login to use" },
  "log-level": { type: "enum", options: logLevels, valueHint: "level", description: "How much to log" },
  "log-file": { type: "string", valueHint: "path", description: "Append logs to this file instead of stderr" },
  interactive: {
    type: "boolean",
    negatable: true,
    hidden: true,
    description: "UiPath's CLI can prompt; uip never does",
  },
  help: { type: "boolean", alias: "h", description: "Show help" },
  version: { type: "boolean", alias: "v", description: "Show the version of uip" },
} as const satisfies Flags;

export const globalArgs = toArgs(globalFlags);

export type Globals = Partial<FlagValues<typeof globalFlags>>;

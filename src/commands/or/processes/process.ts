import { confinementFromFlags } from "../../../api/confinement.ts";
import type { Flags, FlagValues } from "../../../api/flags.ts";
import { type Process, processCategories, processRoutes } from "../../../api/routes/processes.ts";
import { launchFlags, variablesFromFlags } from "../../../api/shared-flags.ts";
import type { Outcome } from "../../../cli/command.ts";
import type { Log } from "../../../diagnostics/log.ts";
import { openPayload } from "../../../files/payload.ts";
import type { NamedKind } from "../named.ts";

export const processes: NamedKind<Process> = {
  noun: "process",
  listCommand: "uip or processes list --all-folders",
  page: (client, folderKey, query) => client.send(processRoutes.list, { folderKey, query }),
};

export const processArgument = {
  process: { type: "positional", required: true, description: "The process's key, or its name in the folder" },
} as const satisfies Flags;

export const processFlags = {
  category: {
    type: "enum",
    options: processCategories,
    description: "An mcp-server speaks MCP on stdio; the others run as jobs",
  },
  ...launchFlags,
  description: { type: "string", alias: "d", description: "What it does" },
  "input-schema": { type: "string", valueHint: "json", description: "The JSON Schema of its arguments" },
  "output-schema": { type: "string", valueHint: "json", description: "The JSON Schema of its result" },
  timeout: { type: "integer", min: 1, valueHint: "seconds", description: "How long a job may run (default: 600)" },
} as const satisfies Flags;

/** The payload fields that the given flags set. */
export function processFields(flags: FlagValues<typeof processFlags>): Partial<NonNullable<Process["Definition"]>> {
  const schema = (flag: "input-schema" | "output-schema"): string | undefined => {
    const typed = flags[flag];
    return typed === undefined ? undefined : JSON.stringify(openPayload(typed, `--${flag}`).value);
  };
  return {
    category: flags.category,
    description: flags.description,
    command: flags.command,
    arguments: flags.arg?.length ? flags.arg : undefined,
    environmentVariables: variablesFromFlags(flags.env),
    cwd: flags.cwd,
    ...confinementFromFlags(flags),
    inputSchema: schema("input-schema"),
    outputSchema: schema("output-schema"),
    timeoutSeconds: flags.timeout,
  };
}

export function processRow({
  Key,
  Name,
  ProcessKey,
  ProcessVersion,
  ProcessType,
  Description,
  IsLatestVersion,
  FolderKey,
}: Process): Record<string, unknown> {
  return {
    Key,
    Name,
    ProcessKey,
    ProcessVersion,
    ProcessType,
    Description: Description ?? "",
    IsLatestVersion,
    FolderKey,
  };
}

export function processDetails(process: Process, log: Log): Outcome {
  for (const warning of process.Warnings ?? []) log.warn(warning);
  const { Arguments, Definition } = process;
  const data = {
    ...processRow(process),
    Category: Definition?.category,
    Command: Definition?.command,
    Arguments: Definition?.arguments,
    EnvironmentVariables: Definition?.environmentVariables,
    Cwd: Definition?.cwd,
    Confined: process.Confined,
    AllowRead: Definition?.allowRead,
    AllowWrite: Definition?.allowWrite,
    NoNetwork: Definition?.noNetwork,
    TimeoutSeconds: Definition?.timeoutSeconds,
    InputArgumentsSchema: Arguments?.Input ?? undefined,
    OutputArgumentsSchema: Arguments?.Output ?? undefined,
  };
  return { data, verbatim: ["EnvironmentVariables"] };
}

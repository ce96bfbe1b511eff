import { Failure } from "../diagnostics/failure.ts";
import { confinementFlags } from "./confinement.ts";
import type { Flags } from "./flags.ts";
import { headerSyntax, type PairSyntax, problemWithPairs, splitPair, variableSyntax } from "./pairs.ts";
import { isSecretName } from "./secrets.ts";

export const launchFlags = {
  command: { type: "string", valueHint: "cmd", description: "The program to run" },
  arg: { type: "string", multiple: true, field: "arguments", description: "An argument, passed exactly as typed" },
  env: {
    type: "string",
    multiple: true,
    valueHint: "key=value",
    field: "environmentVariables",
    description: "A variable; the value may be %ASSETS/Name%",
  },
  cwd: { type: "string", valueHint: "dir", description: "The working directory (hub only)" },
  ...confinementFlags,
} as const satisfies Flags;

export const launchHint =
  "Give the program as --command, and each of its arguments as an --arg: --command npx --arg -y.";

export const httpFlags = {
  header: {
    type: "string",
    multiple: true,
    valueHint: "key=value",
    field: "headers",
    description: "A header; the value may be %ASSETS/Name%",
  },
  "use-relay": { type: "boolean", negatable: true, description: "Send requests from a connected relay" },
} as const satisfies Flags;

export const connectionFlags = {
  "connection-id": { type: "string", valueHint: "guid", description: "The default OAuth connection" },
  "clear-connection": { type: "boolean", description: "Remove the default connection" },
} as const satisfies Flags;

/** Repeated `--header` flags, as the JSON string that the API takes. */
export function headersFromFlags(flags: string[] | undefined): string | undefined {
  return fromFlags("--header", flags, headerSyntax);
}

export function variablesFromFlags(flags: string[] | undefined): string | undefined {
  return fromFlags("--env", flags, variableSyntax);
}

function fromFlags(flag: string, given: string[] | undefined, syntax: PairSyntax): string | undefined {
  if (!given?.length) return undefined;
  const refusal = (problem: string): Failure =>
    new Failure("invalid_argument", `${flag}: ${problem}`, {
      instructions: `Write ${flag} NAME=VALUE, once for each name.`,
    });
  const entries = given.map((pair, index) => {
    const entry = splitPair(pair, syntax);
    if (!entry) throw refusal(`${syntax.noun} ${index + 1} has no '='.`);
    return entry;
  });
  const problem = problemWithPairs(entries, syntax);
  if (problem) throw refusal(problem);
  // Other flags read env.NAME, so people expect it here, where it would be sent as the secret itself.
  const [name, value] = entries.find(([name, value]) => isSecretName(name) && /^env\.[A-Z_\d]+$/.test(value)) ?? [];
  if (name) {
    throw new Failure("invalid_argument", `${flag}: ${value} is not read here.`, {
      instructions: `Store it with 'uip or assets create <asset> ${value}', and write ${flag} ${name}=%ASSETS/<asset>%.`,
    });
  }
  return JSON.stringify(Object.fromEntries(entries));
}

import { splitArguments } from "../../api/arguments.ts";
import type { Input } from "../../api/package.ts";
import type { Pairs } from "../../api/pairs.ts";
import { packageRoutes } from "../../api/routes/packages.ts";
import { commonFields } from "../../api/server.ts";
import { command } from "../../api/server-types/command.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import { send } from "../data/api.ts";
import { payloadOf } from "../forms/draft.ts";
import type { Values } from "../forms/form.ts";
import { toastResult } from "../ui/toasts.ts";
import { inputsOf, type PackageSource } from "./package-source.ts";

/** Adds the server that the form describes. If the package turns out to need more input, it fails at that field. */
export async function addPackage(source: PackageSource, folderKey: string, draft: Values): Promise<void> {
  if (source.activity) throw invalidField("file", "is still being sent.");
  const found = await source.complete(draft);
  const { held, listing } = found;
  const inputs = inputsOf(found);
  const values = answersTo(inputs, draft);
  const filled = listing?.fill(values) ?? {};

  const typed = splitArguments(String(draft.arguments ?? ""));
  if (!typed) throw invalidField("arguments", "has a quote that is never closed.");
  const own = payloadOf(draft, command.fields);
  const { type = "command" } = listing ?? {};
  const program = {
    ...own,
    command: filled.command ?? held?.programs.find((name) => name === draft.program) ?? held?.programs[0],
    arguments: [...(filled.arguments ?? []), ...typed],
    environmentVariables: { ...filled.environmentVariables, ...(own.environmentVariables as Pairs | undefined) },
    package: held?.package,
    userConfig: listing || Object.keys(values).length === 0 ? undefined : values,
  };
  const about = listing ?? held;
  const name = draft.name || about?.title;
  const server = {
    ...payloadOf(draft, commonFields),
    name,
    description: draft.description || about?.description,
    ...(type === "remote" ? filled : program),
  };
  const secrets = inputs.flatMap(({ key, sensitive }) => (sensitive && values[key]) || []);
  const input = { folderKey, body: { type, server, secrets } };
  toastResult("Added", await source.during(`Starting ${name}`, (signal) => send(packageRoutes.add, input, signal)));
}

/** Throws a Failure at the field of one that is required and empty. */
export function answersTo(inputs: Input[], draft: Values): Pairs {
  const missing = inputs.find((input) => isNeeded(input) && !draft[fieldOf(input)]);
  if (missing) throw invalidField(fieldOf(missing), "is required.");
  const answered = inputs.filter((input) => draft[fieldOf(input)]);
  return Object.fromEntries(answered.map((input) => [input.key, String(draft[fieldOf(input)])]));
}

/** The field's name in the form, which is also its path in the hub's errors. */
export function fieldOf({ key }: Input): string {
  return `userConfig.${key}`;
}

export function isNeeded(input: Input): boolean {
  return !!input.required && input.default === undefined;
}

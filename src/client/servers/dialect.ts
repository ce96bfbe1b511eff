import { joinArguments, needsQuotes } from "../../api/arguments.ts";
import { headerSyntax, type PairSyntax, type Pairs, toLines, variableSyntax } from "../../api/pairs.ts";
import type { SettingsWithSecrets } from "../../api/secrets.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { Failure, invalidField } from "../../diagnostics/failure.ts";
import type { Client } from "../client.ts";

// A hub and a UiPath tenant take the same payloads, but spell lists differently, and a hub knows more fields.

type ClientTarget = Pick<Client, "target">;

/** The checked fields of a server, process or agent: flat, with pairs as objects and arguments as a list. */
export type Settings = SettingsWithSecrets & Payload;

export function toWire({ target }: ClientTarget, settings: Settings): Payload {
  const spell = (pairs: Pairs, syntax: PairSyntax): string =>
    target === "hub" ? JSON.stringify(pairs) : toLines(pairs, syntax);
  const { headers, environmentVariables: variables, arguments: args } = settings;
  return {
    ...settings,
    ...(headers && { headers: spell(headers, headerSyntax) }),
    ...(args && { arguments: target === "hub" ? joinArguments(args) : args.join(" ") }),
    ...(variables && { environmentVariables: spell(variables, variableSyntax) }),
  };
}

/** A tenant splits arguments on spaces, and gives quotes no meaning. */
export function fromWire({ target }: ClientTarget, payload: Payload): Payload {
  if (target === "hub" || typeof payload.arguments !== "string") return payload;
  return { ...payload, arguments: payload.arguments.split(" ").filter(Boolean) };
}

/** Refuses what a tenant would silently drop or misread. */
export function refuseUnsupportedOnTenant({ target }: ClientTarget, given: Settings, hubOnly: string[] = []): void {
  if (target === "hub") return;
  const field = hubOnly.find((name) => given[name] !== undefined);
  if (field) {
    const problem = "needs a hub, and this login is to a UiPath tenant.";
    throw new Failure("not_supported", `${field}: ${problem}`, {
      fields: { [field]: [problem] },
      instructions: "Leave it out, or use a hub: 'uip login --local --profile hub', then '--profile hub'.",
    });
  }
  const position = (given.arguments ?? []).findIndex(needsQuotes) + 1;
  if (position > 0) {
    throw invalidField(
      "arguments",
      `argument ${position} is empty or holds a space or a quote, and a UiPath tenant splits arguments on spaces.`,
      "Give each word as an argument of its own, or pass the value in a variable.",
    );
  }
  const [broken] = Object.entries(given.environmentVariables ?? {}).find(([, value]) => /[\r\n]/.test(value)) ?? [];
  if (broken) {
    throw invalidField(
      "environmentVariables",
      `the value of ${broken} holds a line break, and a UiPath tenant stores one variable a line.`,
      `Store the value in an asset, and set ${broken}=%ASSETS/Name%.`,
    );
  }
}

import type * as v from "valibot";
import { headerSyntax, type PairSyntax, variableSyntax } from "../../api/pairs.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import type { Values } from "./form.ts";
import { type PairRow, pairRows, pairsOf } from "./pair-rows.ts";

// A draft is the payload of a server or agent while a form holds it: pairs are rows, and a blank is "".

const pairSyntaxes: Record<string, PairSyntax> = { headers: headerSyntax, environmentVariables: variableSyntax };

/** Left out, these would keep their stored value, so a blank is sent as it is. */
const clearedByBlank = ["description", "version", "cwd", "baseUrl"];

export function draftOf(payload: Values): Values {
  const entries = Object.entries(payload).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([name, value]) => [name, pairSyntaxes[name] ? pairRows(value) : value]));
}

/** Takes the fields that `entries` names. */
export function payloadOf(draft: Values, entries: v.ObjectEntries): Values {
  const payload: Values = {};
  for (const [name, schema] of Object.entries(entries)) {
    const value = draft[name];
    const syntax = pairSyntaxes[name];
    if (syntax && value) payload[name] = pairsOf(name, value as PairRow[], syntax);
    else if (value === "" && schema.type === "optional" && !clearedByBlank.includes(name)) continue;
    else if (value !== undefined) payload[name] = value;
  }
  if ("connectionId" in entries && draft.connectionId === "") payload.clearConnectionId = true;
  return payload;
}

/** A document is at a URL or is given whole. The hub would take a URL that has been cleared for one to keep. */
export function requireDocument([url, whole]: readonly [string, string], draft: Values, opened?: Values): void {
  const isStoredWhole = opened && !opened[url];
  if (draft[url] || draft[whole] || isStoredWhole) return;
  throw invalidField(url, "is required, unless you give the document itself.");
}

import type * as v from "valibot";
import { headerSyntax, type PairSyntax, problemWithPairs, variableSyntax } from "../../api/pairs.ts";
import { invalidField } from "../../diagnostics/failure.ts";
import type { Values } from "./form.ts";

// A draft is the payload of a server or agent while a form holds it: pairs are rows, and a blank is "".

export type PairRow = [name: string, value: string];

const pairSyntaxes: Record<string, PairSyntax> = { headers: headerSyntax, environmentVariables: variableSyntax };

/** Omitting these would keep their stored value, so a blank is sent as it is. */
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

/** Requires a document's URL or its content. The hub would read a cleared URL as "keep the stored one". */
export function requireDocument([url, whole]: readonly [string, string], draft: Values, opened?: Values): void {
  const isStoredWhole = opened && !opened[url];
  if (draft[url] || draft[whole] || isStoredWhole) return;
  throw invalidField(url, "is required, unless you give the document itself.");
}

/** The number typed into a field, or undefined for a blank. */
export function wholeNumber(field: string, typed: string): number | undefined {
  if (!/^\d*$/.test(typed.trim())) throw invalidField(field, "must be a whole number, in digits.");
  return typed.trim() ? Number(typed) : undefined;
}

/** The API sends pairs as a JSON object inside a string. */
export function pairRows(json: unknown): PairRow[] {
  return Object.entries(JSON.parse(String(json ?? "{}")));
}

function pairsOf(field: string, rows: PairRow[], syntax: PairSyntax): Record<string, string> {
  const filled = rows
    .map(([name, value]): PairRow => [name.trim(), syntax.separator === ":" ? value.trim() : value])
    .filter(([name, value]) => name || value);
  const problem = problemWithPairs(filled, syntax);
  if (problem) throw invalidField(field, problem);
  return Object.fromEntries(filled);
}

import type * as v from "valibot";
import { referencedAssets } from "../../api/asset-references.ts";
import { headerSyntax, type PairSyntax, variableSyntax } from "../../api/pairs.ts";
import { droppedSecrets, movesOrigin, type SecretBearing } from "../../api/secrets.ts";
import { confirm } from "../ui/confirm.tsx";
import type { Values } from "./form.ts";
import { type PairRow, pairRows, pairsOf } from "./pair-rows.ts";

// A draft is the payload of a server or agent while a form holds it: pairs are rows, and a blank is "".

const pairSyntaxes: Record<string, PairSyntax> = { headers: headerSyntax, environmentVariables: variableSyntax };

/** Left out, these would keep their stored value, so a blank is sent as it is. */
const clearedByBlank = ["description", "cwd", "baseUrl"];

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

/** Asks before an edit erases a secret, which cannot be read back, or sends an asset somewhere new. */
export async function confirmEdit(before: SecretBearing, after: SecretBearing): Promise<boolean> {
  return (await mayDropSecrets(before, after)) && mayMoveAssets(before, after);
}

async function mayMoveAssets(before: SecretBearing, after: SecretBearing): Promise<boolean> {
  const carried = referencedAssets(after).filter((asset) => referencedAssets(before).includes(asset));
  if (carried.length === 0 || !movesOrigin(before, after)) return true;
  const consequence = `The URL now points at another origin, which will be sent the value of ${carried.join(" and ")}.`;
  return confirm({ title: "Send an asset to another origin?", consequence, verb: "Send and save" });
}

async function mayDropSecrets(before: SecretBearing, after: SecretBearing): Promise<boolean> {
  const places = droppedSecrets(before, after).map(({ place }) => place);
  if (places.length === 0) return true;
  const consequence = `The stored value of ${places.join(" and ")} will be erased, and cannot be brought back.`;
  return confirm({ title: "Erase a secret?", consequence, verb: "Erase and save" });
}

import { maskSecrets, secretsIn } from "../../api/secrets.ts";
import type { Payload } from "../../api/server-types/server-type.ts";
import { mask } from "../../diagnostics/scrub.ts";
import { isRecord, parseExactly } from "../../formats/json.ts";
import type { Change } from "../servers/checks.ts";
import type { Settings } from "../servers/dialect.ts";
import type { Status } from "./section.ts";

const schemaFields = ["inputSchema", "outputSchema"];
const jsonFields = [...schemaFields, "metadata", "agentCardJson"];

export function statusOf(before: Settings, after: Settings): Status {
  if (!isEquivalent(maskSecrets(before), maskSecrets(after))) return "updated";
  return secretsIn(after).every(({ value }) => value === mask) ? "unchanged" : "restated";
}

/** Both sides of a change, each with its connection. An entry that says nothing of the connection keeps it. */
export function withConnection({ before, after }: Change, stored: string | undefined): [Settings, Settings] {
  const { clearConnectionId, connectionId = clearConnectionId ? undefined : stored, ...rest } = after;
  return [
    { ...before, connectionId: stored },
    { ...rest, connectionId },
  ];
}

/** Ignores the order of keys, the layout of JSON text, and empty fields. */
export function isEquivalent(one: Payload, other: Payload): boolean {
  return Bun.deepEquals(normalized(one), normalized(other));
}

/** Settings as a manifest shows them: secrets masked, no empty fields, and no JSON inside strings. */
export function toEntry(settings: Settings): Payload {
  const filled = Object.entries(maskSecrets(settings)).filter(([, value]) => !isEmpty(value));
  return Object.fromEntries(
    filled.map(([field, value]) => [field, jsonFields.includes(field) ? parseExactly(String(value)) : value]),
  );
}

function normalized(settings: Payload): Payload {
  // Through text, so that 1.0 and 1 are one number.
  const set = Object.entries(JSON.parse(JSON.stringify(toEntry(settings)))).filter(([, value]) => value !== false);
  // A hub takes a schema with no type to be that of an object.
  return Object.fromEntries(
    set.map(([field, value]) => [
      field,
      schemaFields.includes(field) ? { type: "object", ...(value as object) } : value,
    ]),
  );
}

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value) || isRecord(value)) return Object.keys(value).length === 0;
  return value === undefined || value === null || value === "";
}

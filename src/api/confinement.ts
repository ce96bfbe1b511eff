import * as v from "valibot";
import type { Flags, FlagValues } from "./flags.ts";
import { text } from "./schema.ts";

const paths = v.pipe(v.array(text(1, 4000)), v.maxLength(100, "may hold 100 paths at most."));

/** How far a command server or a process is confined. By default it can reach everything but the hub. */
export const confinementFields = {
  unconfined: v.optional(v.pipe(v.boolean(), v.description("Let it reach the hub's own files (hub only)"))),
  allowRead: v.optional(v.pipe(paths, v.description("With allowWrite, the only paths that it may read (hub only)"))),
  allowWrite: v.optional(v.pipe(paths, v.description("The only paths that it may change (hub only)"))),
  noNetwork: v.optional(v.pipe(v.boolean(), v.description("Cut it off from the network (hub only)"))),
};

export type ConfinementFields = v.InferOutput<v.ObjectSchema<typeof confinementFields, undefined>>;

export const confinementFieldNames = Object.keys(confinementFields);

export const confinementFlags = {
  "allow-read": {
    type: "string",
    multiple: true,
    valueHint: "path",
    description: "Limit it to the allowed paths, and let it read this one; '' clears the list (hub only)",
  },
  "allow-write": {
    type: "string",
    multiple: true,
    valueHint: "path",
    description: "The same, for a path that it may also change (hub only)",
  },
  network: {
    type: "boolean",
    negatable: true,
    field: "noNetwork",
    description: "Let it use the network, as it may by default (hub only)",
  },
  unconfined: { type: "boolean", negatable: true, description: "Let it reach the hub's key and database (hub only)" },
} as const satisfies Flags;

export function confinementFromFlags(flags: FlagValues<typeof confinementFlags>): ConfinementFields {
  const list = (given?: string[]): string[] | undefined => (given?.length ? given.filter(Boolean) : undefined);
  return {
    unconfined: flags.unconfined,
    allowRead: list(flags["allow-read"]),
    allowWrite: list(flags["allow-write"]),
    noNetwork: flags.network === undefined ? undefined : !flags.network,
  };
}

export function confinementOf({ unconfined, allowRead, allowWrite, noNetwork }: ConfinementFields): ConfinementFields {
  return { unconfined, allowRead, allowWrite, noNetwork };
}

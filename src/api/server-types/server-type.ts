import * as v from "valibot";
import type { Flags, FlagValues } from "../flags.ts";
import { agentHub, type Evidence, type Route, replyOf } from "../route.ts";
import { fields } from "../schema.ts";
import { commonFields, type Server } from "../server.ts";

/** A payload, or part of one, as a person or a client writes it. */
export type Payload = Record<string, unknown>;

/** What a payload's own fields become once they are checked. */
export type FieldsOf<Type extends { fields: v.ObjectEntries }> = v.InferOutput<
  v.ObjectSchema<Type["fields"], undefined>
>;

interface ServerTypeDeclaration<Entries extends v.ObjectEntries, Declared extends Flags> {
  name: string;
  wireValue: number;
  /** One line, for help and the console. */
  summary: string;
  /** Its create route, below `/api/servers`; the update route adds the slug. */
  route: { path: string; evidence: Evidence };
  /** For a type that `mcp create` does not make: instructions on how to make one. */
  madeBy?: string;
  /** It is created, and lists its tools, when it connects. A manifest cannot describe it. */
  registersItself?: true;
  /** Its settings say what the hub executes, which only an admin decides. */
  executes?: true;
  /** It runs as a child of the hub, in a working directory. */
  runsProgram?: true;
  /** The hub itself implements its tools, so there is nothing to reach. */
  isBuiltIn?: true;
  /** `job`: a refresh is a job that outlives the command. `authored`: the tools are written, not derived. */
  refresh: "now" | "job" | "authored";
  /** Tools that the user chooses: `picked` processes, or a few `selected` from those of a service. */
  tools?: "picked" | "selected";
  /** The payload's own fields, beside the common ones. */
  fields: Entries;
  /** For a payload that has the common fields under `server`: which of its own go there too. */
  underServer?: string[];
  /** Two optional fields, of which a new server needs one. */
  needsEither?: [string, string];
  /** Fields that an update keeps when its payload leaves them out. */
  kept?: string[];
  /** Fields that a UiPath tenant does not know. */
  hubOnly?: string[];
  /** The payload's own fields, ready to edit. */
  template: Payload;
  flags: Declared;
  /** Example flags for `create`, shown in help. */
  example?: string;
  /** Default fields of a server that is created with flags. */
  initial?: Payload;
  /** Merges the given fields into the stored ones, for a type whose fields depend on each other. */
  merge?(stored: Payload, given: Payload): Payload;
  /** The fields that the given flags set; the others are undefined. */
  fromFlags(flags: FlagValues<Declared>): Payload;
  /** Reading and writing use different names. This is the payload that would leave a server as it is. */
  fromServer(server: Server): Payload;
  toServer(settings: FieldsOf<{ fields: Entries }>): Partial<Server>;
}

export interface ServerType<Entries extends v.ObjectEntries = v.ObjectEntries, Declared extends Flags = Flags>
  extends ServerTypeDeclaration<Entries, Declared> {
  merge(stored: Payload, given: Payload): Payload;
  create: Route<string, Payload, unknown, Server> & { body: v.GenericSchema<Payload>; reply: Server };
  update: Route<`${string}/{slug}`, Payload, unknown, Server> & { body: v.GenericSchema<Payload>; reply: Server };
}

export function defineServerType<const Entries extends v.ObjectEntries, const Declared extends Flags>(
  type: ServerTypeDeclaration<Entries, Declared>,
): ServerType<Entries, Declared> {
  const path = `${agentHub}/api/servers${type.route.path}`;
  const shared = {
    access: type.executes ? "admin" : "editor",
    evidence: type.route.evidence,
    reply: replyOf<Server>(),
  } as const;
  const schema = (optional: string[]): v.GenericSchema<Payload> => {
    const all: v.ObjectEntries = { ...commonFields, ...type.fields };
    for (const name of optional) if (all[name] && all[name].type !== "optional") all[name] = v.optional(all[name]);
    const { server, ...rest } = nest(type, all);
    const entries = server ? { server: fields(server as v.ObjectEntries), ...rest } : rest;
    return fields(entries as v.ObjectEntries);
  };
  return {
    merge: (stored, given) => ({ ...stored, ...given }),
    ...type,
    // The body schemas are getters: a command needs one at most, and building them all slows start-up.
    create: {
      ...shared,
      method: "POST",
      path,
      status: 201,
      get body() {
        return schema([]);
      },
    },
    update: {
      ...shared,
      method: "PUT",
      path: `${path}/{slug}`,
      get body() {
        return schema(["name", ...(type.kept ?? [])]);
      },
    },
  };
}

/** Gives flat fields the shape that the type's payload has. */
export function nest({ underServer }: Pick<ServerType, "underServer">, flat: Payload): Payload {
  if (!underServer) return flat;
  const isInner = (name: string): boolean => Object.hasOwn(commonFields, name) || underServer.includes(name);
  const entries = Object.entries(flat);
  return {
    server: Object.fromEntries(entries.filter(([name]) => isInner(name))),
    ...Object.fromEntries(entries.filter(([name]) => !isInner(name))),
  };
}

export function flatten({ server, ...rest }: Payload): Payload {
  return { ...(server as Payload | undefined), ...rest };
}

/** For a type that stores nothing beyond the common fields. */
export const noSettings = {
  fields: {},
  template: {},
  flags: {},
  fromFlags: (): Payload => ({}),
  fromServer: (): Payload => ({}),
  toServer: (): Partial<Server> => ({}),
};

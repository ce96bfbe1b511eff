import * as v from "valibot";
import { type Input, integrity, type PackageReference, runtimes } from "../package.ts";
import { variablesSchema } from "../pairs.ts";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, text } from "../schema.ts";
import type { Server } from "../server.ts";
import type { ToolDifference } from "./gateway.ts";

/** A package that the hub holds. */
export interface Package {
  package: PackageReference;
  /** A name for a server that runs it. */
  title: string;
  description: string;
  /** What a server's `command` may be. The first is the default. */
  programs: string[];
  inputs: Input[];
}

/** The hub keeps a package that no server uses while it has a lease, which lasts an hour. */
export interface LeasedPackage extends Package {
  lease: string;
}

export interface Upgrade {
  server: Server;
  from: PackageReference;
  to: PackageReference;
  tools: ToolDifference[];
}

const packages = `${hubApi}/packages` as const;
const forAdmins = { evidence: "hub", access: "admin" } as const;
const leasing = { ...forAdmins, method: "POST", status: 201, reply: replyOf<LeasedPackage>() } as const;

export const packageRoutes = defineRoutes({
  /** `platform` is the hub's, for which a client must pack. */
  list: { ...forAdmins, method: "GET", path: packages, reply: replyOf<{ platform: string; items: Package[] }>() },
  /** The body is an `.mcpb` file. `integrity` is given for one that was just packed from npm. */
  upload: {
    ...leasing,
    path: packages,
    query: fields({
      sha256: v.optional(v.pipe(v.string(), v.regex(/^[\da-f]{64}$/, "must be 64 hexadecimal digits."))),
      integrity: v.optional(integrity),
    }),
  },
  /** The hub fetches it from its own npm registry. */
  download: {
    ...leasing,
    path: `${packages}/npm`,
    body: fields({ spec: text(1, 500), program: v.optional(text(1, 214)), registry: v.optional(text(1, 2000)) }),
  },
  release: { ...forAdmins, method: "DELETE", path: `${packages}/leases/{id}` },

  /** Saves a server only if it starts. `server` is the payload of its type's create route. */
  add: {
    method: "POST",
    path: `${hubApi}/servers`,
    evidence: "hub",
    access: "editor",
    status: 201,
    body: fields({
      type: v.picklist(["command", "remote"]),
      server: v.looseObject({}),
      /** A variable, header or argument that holds one of these becomes an asset. */
      secrets: v.optional(v.array(text(1, 100_000))),
    }),
    reply: replyOf<Server>(),
  },
  /** `to` is the `integrity` of a package that the hub holds, or "previous". */
  upgrade: {
    ...forAdmins,
    method: "POST",
    path: `${hubApi}/servers/{slug}/upgrade`,
    body: fields({
      to: v.union([v.literal("previous"), integrity]),
      program: v.optional(text(1, 214)),
      userConfig: v.optional(variablesSchema),
      runtime: v.optional(v.picklist(runtimes)),
    }),
    reply: replyOf<Upgrade>(),
  },
});

import * as v from "valibot";
import { defineRoutes, hubApi, replyOf } from "../route.ts";
import { fields, text } from "../schema.ts";
import { type HubSettings, settingsChange } from "../settings.ts";

export interface HubDiscovery {
  organization: string;
  tenant: string;
  version: string;
}

export interface Me extends HubDiscovery {
  userId: string;
  name: string;
  isAdmin: boolean;
  organizationId: string;
  tenantId: string;
  /** Where the hub is reached from outside, with no trailing slash. */
  publicUrl: string;
  /** False while a command runs the hub in its own process. */
  isServing: boolean;
  /** When the request's token expires, if it does. */
  expiresAt?: string;
}

const evidence = "hub";

export interface Rotation {
  keyId: string;
  /** How many were encrypted again. */
  values: number;
  /** The copies of the database that upgrades had kept, which the old key would still open. */
  removedCopies: string[];
}

export const hubRoutes = defineRoutes({
  me: { method: "GET", path: `${hubApi}/me`, evidence, access: "signed-in", reply: replyOf<Me>() },
  settings: { method: "GET", path: `${hubApi}/settings`, evidence, access: "admin", reply: replyOf<HubSettings>() },
  changeSettings: {
    method: "PATCH",
    path: `${hubApi}/settings`,
    evidence,
    access: "admin",
    body: settingsChange,
    reply: replyOf<HubSettings>(),
  },
  /** Writes to a directory on the hub's machine. */
  backup: {
    method: "POST",
    path: `${hubApi}/backup`,
    evidence,
    access: "admin",
    body: fields({ directory: text(1, 4000), withKey: v.boolean() }),
    reply: replyOf<{ directory: string; files: string[] }>(),
  },
  rotateKey: {
    method: "POST",
    path: `${hubApi}/key/rotate`,
    evidence,
    access: "admin",
    reply: replyOf<Rotation>(),
  },
});

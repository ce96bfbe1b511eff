import * as v from "valibot";
import { defineRoutes, OData, orchestrator, replyOf } from "../route.ts";
import { text } from "../schema.ts";
import { type ODataList, odataQuery } from "./odata.ts";
import type { Dependent } from "./removals.ts";

export const assetTypes = ["Text", "Bool", "Integer", "Credential", "Secret"] as const;

export type AssetType = (typeof assetTypes)[number];

/** No reply holds a Secret's value or a Credential's password. A hub masks a Text that looks like a credential. */
export interface Asset {
  Key: string;
  Id: number;
  Name: string;
  ValueType: AssetType;
  ValueScope: string;
  Description?: string;
  /** Any of the next three, as text. */
  Value?: string;
  StringValue?: string;
  BoolValue?: boolean;
  IntValue?: number;
  CredentialUsername?: string;
  /** On a hub. */
  FolderKey?: string;
  /** In a hub's list. */
  UsedBy?: Dependent[];
  /** On a hub. Changes with every update; see `ifMatch`. */
  Etag?: string;
}

const value = v.optional(text(0, 1_000_000));

/** Not strict: Orchestrator's clients send back the whole record that they read. */
const assetBody = v.object({
  Name: v.pipe(text(1, 256), v.regex(/^[^%\s](?:[^%]*[^%\s])?$/, "must not hold '%', or start or end with a space.")),
  ValueType: v.picklist(assetTypes),
  ValueScope: v.optional(v.literal("Global")),
  Description: v.optional(text(0, 250)),
  StringValue: value,
  BoolValue: v.optional(v.boolean()),
  IntValue: v.optional(v.pipe(v.number(), v.safeInteger("must be a whole number."))),
  SecretValue: value,
  CredentialUsername: value,
  CredentialPassword: value,
});

export type AssetBody = v.InferOutput<typeof assetBody>;

const assets = `${orchestrator}/odata/Assets` as const;

export const assetRoutes = defineRoutes({
  list: {
    method: "GET",
    path: `${assets}/${OData}.GetFiltered`,
    evidence: "confirmed",
    access: "editor",
    anyFolder: true,
    query: odataQuery,
    reply: replyOf<ODataList<Asset>>(),
  },
  create: {
    method: "POST",
    path: assets,
    evidence: "confirmed",
    access: "editor",
    status: 201,
    body: assetBody,
    reply: replyOf<Asset>(),
  },
  /** A value that is left out is kept. */
  update: {
    method: "PUT",
    path: `${assets}({id})`,
    evidence: "confirmed",
    access: "editor",
    about: "asset",
    body: assetBody,
  },
  delete: { method: "DELETE", path: `${assets}({id})`, evidence: "confirmed", access: "editor", about: "asset" },
});

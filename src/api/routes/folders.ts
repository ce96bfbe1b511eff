import * as v from "valibot";
import { defineRoutes, OData, orchestrator, replyOf } from "../route.ts";
import { count, fields, text } from "../schema.ts";
import { type ODataList, odataQuery } from "./odata.ts";
import type { Role } from "./users.ts";

export interface Folder {
  Key: string;
  Id: number;
  DisplayName: string;
  FullyQualifiedName: string;
  Description?: string;
  FolderType: string;
  IsPersonal?: boolean;
  ParentKey?: string;
  ParentId?: number;
  ProvisionType?: string;
  PermissionModel?: string;
  FeedType?: string;
  /** On a hub: the caller's role there. */
  Role?: Role | "admin";
}

export interface FolderPage {
  PageItems: Folder[];
  Count: number;
}

const page = { skip: v.optional(count), take: v.optional(count) };

export const folderRoutes = defineRoutes({
  /** A tenant refuses this one to external applications. */
  navigate: {
    method: "GET",
    path: `${orchestrator}/api/FoldersNavigation/GetFoldersForCurrentUser`,
    evidence: "confirmed",
    access: "signed-in",
    query: v.object({ searchText: v.optional(v.string()), ...page }),
    reply: replyOf<FolderPage>(),
  },
  listForCurrentUser: {
    method: "GET",
    path: `${orchestrator}/api/Folders/GetAllForCurrentUser`,
    evidence: "confirmed",
    access: "signed-in",
    query: v.object(page),
    reply: replyOf<FolderPage>(),
  },
  list: {
    method: "GET",
    path: `${orchestrator}/odata/Folders`,
    evidence: "confirmed",
    access: "signed-in",
    query: odataQuery,
    reply: replyOf<ODataList<Folder>>(),
  },
  get: {
    method: "GET",
    path: `${orchestrator}/odata/Folders/${OData}.GetByKey(identifier={key})`,
    evidence: "confirmed",
    access: "user",
    about: "folder",
    reply: replyOf<Folder>(),
  },
  create: {
    method: "POST",
    path: `${orchestrator}/odata/Folders`,
    evidence: "confirmed",
    access: "admin",
    status: 201,
    body: fields({
      DisplayName: v.pipe(
        text(1, 115),
        v.regex(/^[^/\s](?:[^/]*[^/\s])?$/, "must not hold '/', or start or end with a space."),
      ),
      Description: v.optional(text(0, 500)),
      ParentId: v.optional(v.number()),
      ProvisionType: v.optional(v.string()),
      PermissionModel: v.optional(v.string()),
      FeedType: v.optional(v.string()),
    }),
    reply: replyOf<Folder>(),
  },
  delete: {
    method: "DELETE",
    path: `${orchestrator}/odata/Folders({id})`,
    evidence: "confirmed",
    access: "admin",
    about: "folder",
  },
});

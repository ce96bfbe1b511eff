import type { Folder } from "../../../api/routes/folders.ts";

export function folderRow(folder: Folder): Record<string, unknown> {
  return {
    Key: folder.Key,
    Name: folder.DisplayName,
    Path: folder.FullyQualifiedName,
    Description: folder.Description ?? "",
    Type: folder.FolderType,
    ParentKey: folder.ParentKey ?? undefined,
  };
}

export function folderDetails(folder: Folder): Record<string, unknown> {
  const { Id, ParentId, FolderType, IsPersonal, ProvisionType, PermissionModel, FeedType } = folder;
  const { Type: _, ...row } = folderRow(folder);
  return {
    ...row,
    ID: Id,
    ParentID: ParentId ?? undefined,
    FolderType,
    IsPersonal,
    ProvisionType,
    PermissionModel,
    FeedType,
  };
}

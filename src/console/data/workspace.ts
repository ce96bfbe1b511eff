import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Folder } from "../../api/routes/folders.ts";
import type { Me } from "../../api/routes/hub.ts";

export interface Workspace {
  me: Me;
  folders: Folder[];
  /** The one that is picked. A user who has no role anywhere has none. */
  folder?: Folder;
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error("Nobody is signed in.");
  return workspace;
}

/** For the pages that are shown only when there is a folder. */
export function useFolder(): { folderKey: string; folderName: string; canEdit: boolean } {
  const { folder } = useWorkspace();
  if (!folder) throw new Error("No folder is picked.");
  return { folderKey: folder.Key, folderName: folder.FullyQualifiedName, canEdit: canEdit(folder) };
}

export function canEdit(folder: Folder | undefined): boolean {
  return folder?.Role === "editor" || folder?.Role === "admin";
}

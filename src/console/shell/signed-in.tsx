import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { folderRoutes } from "../../api/routes/folders.ts";
import { hubRoutes } from "../../api/routes/hub.ts";
import { send } from "../data/api.ts";
import { persistedStore } from "../data/store.ts";
import { useLoad } from "../data/use-load.ts";
import { linkToPage, replaceView, useView } from "../data/view.ts";
import { type Workspace, WorkspaceContext } from "../data/workspace.ts";
import { Page } from "../ui/page.tsx";
import { Empty, WhenLoaded } from "../ui/states.tsx";
import { pagesFor } from "./pages.ts";
import { Sidebar } from "./sidebar.tsx";

const lastFolder = persistedStore<string>("folder");

export function SignedIn(): VNode {
  const loaded = useLoad("workspace", async () => {
    const [me, folders] = await Promise.all([send(hubRoutes.me, {}), send(folderRoutes.list, {})]);
    return { me, folders: folders.value.toSorted((a, b) => a.FullyQualifiedName.localeCompare(b.FullyQualifiedName)) };
  });
  return <WhenLoaded loaded={loaded}>{(known) => <Frame {...known} />}</WhenLoaded>;
}

function Frame({ me, folders }: Workspace): VNode {
  const view = useView();
  const withKey = (key: string | undefined): Workspace["folder"] => folders.find(({ Key }) => Key === key);
  // If the linked folder is not accessible, show none: another may hold a different server of the same name.
  const folder = view.folder
    ? withKey(view.folder)
    : (withKey(lastFolder.value) ?? folders.find((one) => one.FullyQualifiedName === "Shared") ?? folders[0]);
  useLayoutEffect(() => {
    if (!folder) return;
    lastFolder.set(folder.Key);
    if (!view.folder) replaceView({ folder: folder.Key });
  }, [folder?.Key, view.folder]);

  const workspace = { me, folders, folder };
  const pages = pagesFor(workspace);
  const page = pages.find(({ id }) => id === view.page);
  return (
    <WorkspaceContext.Provider value={workspace}>
      <div class="frame">
        <Sidebar pages={pages} />
        <main>{page ? <page.Content key={folder?.Key} /> : <NothingHere {...workspace} />}</main>
      </div>
    </WorkspaceContext.Provider>
  );
}

function NothingHere({ me, folders }: Workspace): VNode {
  const forAccess = me.isAdmin ? "Add one on the Folders page." : "Ask an admin of this hub for a role in one.";
  return (
    <Page title="Nothing here">
      {folders.length === 0 ? (
        <Empty icon="folder" title="You have no folder yet" hint={forAccess} />
      ) : (
        <Empty icon="lock" title="This page is not there, or not open to you" hint="Its folder may have been removed.">
          <a class="button" href={linkToPage("servers", { folder: undefined })}>
            Go to MCP Servers
          </a>
        </Empty>
      )}
    </Page>
  );
}

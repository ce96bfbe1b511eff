import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { folderRoutes } from "../../api/routes/folders.ts";
import { hubRoutes } from "../../api/routes/hub.ts";
import { RepeatedSignIn } from "../connections/sign-in-dialog.tsx";
import { send } from "../data/api.ts";
import { persistedStore } from "../data/store.ts";
import { useKept } from "../data/unsaved.ts";
import { useLoad } from "../data/use-load.ts";
import { clearView, linkToPage, replaceView, useView } from "../data/view.ts";
import { type Workspace, WorkspaceContext } from "../data/workspace.ts";
import { PageToasts } from "../ui/modal.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, WhenLoaded } from "../ui/states.tsx";
import { allPages, pagesFor } from "./pages.ts";
import { Sidebar } from "./sidebar.tsx";

const lastFolder = persistedStore<string>("folder");
/** Whom this tab showed last. */
let lastUserId: string | undefined;

export function SignedIn(): VNode {
  const loaded = useLoad("workspace", async () => {
    const [me, folders] = await Promise.all([send(hubRoutes.me, {}), send(folderRoutes.list, {})]);
    return { me, folders: folders.value.toSorted((a, b) => a.FullyQualifiedName.localeCompare(b.FullyQualifiedName)) };
  });
  return <WhenLoaded loaded={loaded}>{(known) => <Frame key={known.me.userId} {...known} />}</WhenLoaded>;
}

function Frame(latest: Workspace): VNode {
  const { me, folders } = useKept(latest);
  useLayoutEffect(() => {
    if (lastUserId && lastUserId !== me.userId) clearView();
    lastUserId = me.userId;
  }, []);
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
      <RepeatedSignIn />
      <PageToasts />
    </WorkspaceContext.Provider>
  );
}

function NothingHere(workspace: Workspace): VNode {
  const { page, folder } = useView();
  const [title, hint] = whyNothing(workspace, page, folder !== undefined);
  const way = workspace.folders.length > 0 && linkToPage("servers", { folder: workspace.folder?.Key });
  return (
    <Page title="Nothing here">
      <Empty icon="lock" title={title} hint={hint}>
        {way && (
          <a class="button" href={way}>
            Go to MCP Servers
          </a>
        )}
      </Empty>
    </Page>
  );
}

function whyNothing(
  { me, folder }: Workspace,
  pageId: string | undefined,
  isLinked: boolean,
): [title: string, hint: string] {
  const page = allPages.find(({ id }) => id === pageId);
  if (!page) return ["There is no such page", "Check the address."];
  if (page.access === "admin")
    return [`${page.title} is not open to you`, `It is for admins, and ${me.name} is not one.`];
  const ask = "Ask an admin of this hub for";
  if (folder) {
    const held = `${me.name} has the ${folder.Role} role in ${folder.FullyQualifiedName}.`;
    return [`${page.title} is not open to you`, `${held} ${ask} the ${page.access} role.`];
  }
  if (!isLinked)
    return ["You have no folder yet", me.isAdmin ? "Add one on the Folders page." : `${ask} a role in one.`];
  if (me.isAdmin) return ["This folder is not there", "It has been removed, or the link is for another hub."];
  return ["You have no role in this folder", `${ask} one, if the folder is still there.`];
}
